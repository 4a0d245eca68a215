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

// RewindChangedRules reports whether a rewind has changed the ignore rules, so that KeepIgnored must be called.
func (r Repo) RewindChangedRules() bool {
	return fsutil.Exists(filepath.Join(r.gitDir, layout.RulesChangedFile))
}

// KeepIgnored keeps ignoring the paths that were ignored in the sandbox before a rewind. A name ends in a slash if it
// may be a folder.
func (r Repo) KeepIgnored(ctx context.Context, names []string) error {
	// A path that is in the worktree too is the checkpoint's work, or was handled by the rewind.
	names = slices.DeleteFunc(names, func(name string) bool { return fsutil.Exists(filepath.Join(r.worktree.Path, name)) })
	slices.Sort(names)
	var topmost []string
	for _, name := range names {
		if last := len(topmost) - 1; last < 0 || !strings.HasSuffix(topmost[last], "/") || !strings.HasPrefix(name, topmost[last]) {
			topmost = append(topmost, name)
		}
	}
	v, err := snapshot.New(r.worktree.Path, r.gitDir, filepath.Join(r.worktree.Scratch, "rules"))
	if err != nil {
		return err
	}
	defer os.RemoveAll(v.Dir)
	ignored, err := exclude.IgnoredUnder(ctx, r.worktree, v, nil, topmost)
	if err != nil {
		return err
	}
	earlier, err := fsutil.LoadGob[[]string](exclude.StillIgnoredFile(r.worktree))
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
		if err := exclude.SetStillIgnored(ctx, r.worktree, r.gitDir, append(earlier, exposed...)); err != nil {
			return err
		}
	}
	return r.setFile(layout.RulesChangedFile, "")
}

// ExcludeRulesVersion returns a value that changes whenever Andon changes the result of ExcludeRules. It runs no git command.
func (r Repo) ExcludeRulesVersion() string { return fsutil.ReadLine(exclude.RulesFile(r.worktree)) }

// ExcludeRules returns the ignore rules that come from outside the worktree: core.excludesFile and info/exclude.
func (r Repo) ExcludeRules(ctx context.Context) (string, error) {
	config, err := r.git.Settings(ctx, `^core\.excludesfile$`)
	if err != nil {
		return "", err
	}
	home, _ := os.UserHomeDir() // Without a home folder, the file is simply not found.
	global := cmp.Or(config["core.excludesfile"], filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), "~/.config"), "git/ignore"))
	if below, ok := strings.CutPrefix(global, "~/"); ok {
		global = filepath.Join(home, below)
	}
	var rules string
	// A relative path is inside the worktree, where the sandbox could replace the file with a link.
	if filepath.IsAbs(global) {
		rules = fsutil.ReadLine(global) + "\n"
	}
	return rules + fsutil.ReadLine(filepath.Join(r.commonDir, "info/exclude")) + "\n", nil
}
