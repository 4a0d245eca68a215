package filesync

import (
	"cmp"
	"os"
	"path/filepath"
)

// syncExclusions makes the sandbox ignore what Andon makes git ignore in the worktree. It must run before the
// files are exchanged, because after a rewind only the sandbox's old rules show what was ignored there.
func (h *history) syncExclusions(filled bool) error {
	if h.Trial {
		return nil
	}
	if h.repo.RewindChangedRules() {
		var ignored []string
		var err error
		if filled {
			ignored, err = h.ignoredInside()
			if err != nil {
				return err
			}
		}
		if err := h.repo.KeepIgnored(h.ctx, ignored); err != nil {
			return err
		}
	}
	exclusions := h.repo.ExcludeRulesVersion()
	if exclusions == h.Exclusions {
		return nil
	}
	rules, err := h.repo.ExcludeRules(h.ctx)
	if err != nil {
		return err
	}
	err = h.sendGitFiles(func(dir string) error {
		return cmp.Or(os.Mkdir(filepath.Join(dir, "info"), 0o700), os.WriteFile(filepath.Join(dir, "info/exclude"), []byte(rules), 0o600))
	})
	if err == nil {
		h.Exclude = rules
		h.Exclusions = exclusions
		h.dirty = true
	}
	return err
}

// ignoredInside lists what the sandbox ignores. A name that may be a folder ends in a slash.
func (h *history) ignoredInside() (names []string, _ error) {
	small, large, err := h.guest.chooseIgnored(h.scope())
	for _, files := range []table{small, large} {
		for name, e := range files {
			switch {
			case !isSafe(name):
			case e.kind() == kindFolder, e.kind() == kindUnreadable:
				names = append(names, name+"/")
			default:
				names = append(names, name)
			}
		}
	}
	return names, err
}
