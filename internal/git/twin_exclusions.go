package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// rulesChangedFile is in the registration from a rewind that changes the ignore rules until the next copy to
// the sandbox. The rewind can't see the sandbox's ignored files, so that copy has to keep them ignored.
const rulesChangedFile = "andon-rules-changed"

// RewindChangedRules reports whether KeepIgnored is due.
func (t Twin) RewindChangedRules() bool { return exists(filepath.Join(t.gitDir, rulesChangedFile)) }

// KeepIgnored is given what the sandbox ignored before a rewind. A name that may be a folder's ends in a slash.
func (t Twin) KeepIgnored(ctx context.Context, names []string) error {
	// What is in the worktree too is the checkpoint's work, or was dealt with by the rewind.
	names = slices.DeleteFunc(names, func(name string) bool { return exists(filepath.Join(t.w.Path, name)) })
	slices.Sort(names)
	var topmost []string
	for _, name := range names {
		if last := len(topmost) - 1; last < 0 || !strings.HasSuffix(topmost[last], "/") || !strings.HasPrefix(name, topmost[last]) {
			topmost = append(topmost, name)
		}
	}
	v, err := newView(t.w.Path, t.gitDir, filepath.Join(t.w.Scratch, "rules"))
	if err != nil {
		return err
	}
	defer os.RemoveAll(v.dir)
	ignored, err := t.w.ignoredUnder(ctx, v, nil, topmost)
	if err != nil {
		return err
	}
	earlier, err := loadState[[]string](t.w.stillIgnoredFile())
	if err != nil {
		return err
	}
	var exposed []string
	for _, name := range topmost {
		if !ignored[name] {
			exposed = append(exposed, strings.TrimSuffix(name, "/"))
		}
	}
	if len(exposed) > 0 {
		if err := t.w.setStillIgnored(ctx, t.gitDir, append(earlier, exposed...)); err != nil {
			return err
		}
	}
	return t.setFile(rulesChangedFile, "")
}

// Exclusions changes whenever Andon changes what ExcludeRules returns. It runs no git.
func (t Twin) Exclusions() string { return readLine(t.w.exclusionsFile()) }

// ExcludeRules returns the ignore rules that are not in the worktree.
func (t Twin) ExcludeRules(ctx context.Context) (string, error) {
	config, err := t.git.settings(ctx, `^core\.excludesfile$`)
	if err != nil {
		return "", err
	}
	home, _ := os.UserHomeDir() // Without one, no such file is found.
	global := cmp.Or(config["core.excludesfile"], filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), "~/.config"), "git/ignore"))
	if below, ok := strings.CutPrefix(global, "~/"); ok {
		global = filepath.Join(home, below)
	}
	var rules string
	if filepath.IsAbs(global) { // A relative one is in the worktree, where the sandbox could make it a link.
		rules = readLine(global) + "\n"
	}
	return rules + readLine(filepath.Join(t.commonDir, "info/exclude")) + "\n", nil
}
