package sandboxrepo

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/internal/git/internal/exclude"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/layout"
	"github.com/andon/andon/internal/git/internal/snapshot"
)

// RewindChangedRules reports whether KeepIgnored is due.
func (t Repo) RewindChangedRules() bool {
	return fsutil.Exists(filepath.Join(t.gitDir, layout.RulesChangedFile))
}

// KeepIgnored is given what the sandbox ignored before a rewind. A name that may be a folder's ends in a slash.
func (t Repo) KeepIgnored(ctx context.Context, names []string) error {
	// What is in the worktree too is the checkpoint's work, or was dealt with by the rewind.
	names = slices.DeleteFunc(names, func(name string) bool { return fsutil.Exists(filepath.Join(t.w.Path, name)) })
	slices.Sort(names)
	var topmost []string
	for _, name := range names {
		if last := len(topmost) - 1; last < 0 || !strings.HasSuffix(topmost[last], "/") || !strings.HasPrefix(name, topmost[last]) {
			topmost = append(topmost, name)
		}
	}
	v, err := snapshot.New(t.w.Path, t.gitDir, filepath.Join(t.w.Scratch, "rules"))
	if err != nil {
		return err
	}
	defer os.RemoveAll(v.Dir)
	ignored, err := exclude.IgnoredUnder(ctx, t.w, v, nil, topmost)
	if err != nil {
		return err
	}
	earlier, err := fsutil.LoadGob[[]string](exclude.StillIgnoredFile(t.w))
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
		if err := exclude.SetStillIgnored(ctx, t.w, t.gitDir, append(earlier, exposed...)); err != nil {
			return err
		}
	}
	return t.setFile(layout.RulesChangedFile, "")
}

// Exclusions changes whenever Andon changes what ExcludeRules returns. It runs no git.
func (t Repo) Exclusions() string { return fsutil.ReadLine(exclude.RulesFile(t.w)) }

// ExcludeRules returns the ignore rules that are not in the worktree.
func (t Repo) ExcludeRules(ctx context.Context) (string, error) {
	config, err := t.git.Settings(ctx, `^core\.excludesfile$`)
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
		rules = fsutil.ReadLine(global) + "\n"
	}
	return rules + fsutil.ReadLine(filepath.Join(t.commonDir, "info/exclude")) + "\n", nil
}
