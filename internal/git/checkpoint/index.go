package checkpoint

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
)

// Some changes can't be expressed by the files on disk, and count as work only while the index has them:
// an ignored file that is tracked, the commit of an empty submodule, and the executable bit where
// core.fileMode is off. Restoring a checkpoint must stage these, or they would drop out of the work.

// stageIndexOnlyChanges stages the index-only changes of a checkpoint's tree at the paths that were restored.
func stageIndexOnlyChanges(ctx context.Context, top, gitDir, tree string, restored map[string]bool) error {
	runner := gitcmd.InCheckout(top, gitDir)
	differences, err := indexDifferences(ctx, runner, "diff-index", "--cached", "-R", tree)
	if err != nil {
		return err
	}
	entries, err := indexOnlyEntries(ctx, runner, top, differences, restored)
	if err != nil || len(entries) == 0 {
		return err
	}
	fsutil.WaitForUnlock(filepath.Join(gitDir, "index.lock"))
	return gitcmd.UpdateEntries(ctx, runner.WithConfig(gitcmd.DurableConfig...), entries)
}

// indexDifferences runs a diff whose old side is the index and whose new side is the checkpoint.
// It leaves out the paths that are in conflict.
func indexDifferences(ctx context.Context, runner gitcmd.Runner, command string, args ...string) ([]gitcmd.Change, error) {
	options := []string{command, "-z", "--raw", "--no-renames", "--ignore-submodules=none"}
	records, err := runner.Records(ctx, slices.Concat(options, args, []string{"--"})...)
	return slices.DeleteFunc(gitcmd.ParseRawDiff(records), func(d gitcmd.Change) bool { return d.Status == "U" }), err
}

// indexOnlyEntries returns the lines for `git update-index --index-info` that stage the index-only changes
// at some paths. It never replaces a file's staged content.
func indexOnlyEntries(ctx context.Context, runner gitcmd.Runner, top string, differences []gitcmd.Change, paths map[string]bool) ([]string, error) {
	differences = slices.DeleteFunc(differences, func(d gitcmd.Change) bool {
		return !paths[d.Path] || d.OldMode == d.Mode && d.OldMode != gitcmd.GitlinkMode
	})
	if len(differences) == 0 {
		return nil, nil
	}
	ignored, err := ignoredNewFiles(ctx, runner, top, differences)
	if err != nil {
		return nil, err
	}
	fileMode, err := runner.Text(ctx, "config", "--type=bool", "--default=true", "core.fileMode")
	if err != nil {
		return nil, err
	}
	var entries []string
	for _, d := range differences {
		isNew := d.OldMode == gitcmd.AbsentMode
		switch {
		case isOnlySubmodule(d), ignored[d.Path], fileMode == "false" && isNew && d.Mode == gitcmd.ExecutableMode:
			entries = append(entries, gitcmd.IndexEntry(d.Mode, d.Object, d.Path))
		case fileMode == "false" && gitcmd.IsFileMode(d.OldMode) && gitcmd.IsFileMode(d.Mode):
			entries = append(entries, gitcmd.IndexEntry(d.Mode, d.OldObject, d.Path))
		}
	}
	return entries, nil
}

// isOnlySubmodule reports whether each side has either a submodule or nothing.
func isOnlySubmodule(d gitcmd.Change) bool {
	return (d.OldMode == gitcmd.GitlinkMode || d.OldMode == gitcmd.AbsentMode) &&
		(d.Mode == gitcmd.GitlinkMode || d.Mode == gitcmd.AbsentMode)
}

// ignoredNewFiles returns the paths that the index lacks, and that are on disk but ignored.
func ignoredNewFiles(ctx context.Context, runner gitcmd.Runner, top string, differences []gitcmd.Change) (map[string]bool, error) {
	var asked []string
	for _, d := range differences {
		if d.OldMode != gitcmd.AbsentMode || fsutil.FirstNonFolder(top, path.Dir(d.Path)) != "" {
			continue
		}
		if info, err := os.Lstat(filepath.Join(top, d.Path)); err == nil && !info.IsDir() {
			asked = append(asked, "./"+d.Path) // Git would read a leading colon as pathspec magic.
		}
	}
	if len(asked) == 0 {
		return nil, nil
	}
	found, err := runner.WithStdin(asked, "\x00").Records(ctx, "check-ignore", "--no-index", "-z", "--stdin")
	if err != nil && !gitcmd.ExitedWith(err, 1) {
		return nil, err
	}
	ignored := map[string]bool{}
	for _, name := range found {
		ignored[path.Clean(name)] = true
	}
	return ignored, nil
}
