package checkpoint

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
)

// Some changes can't be expressed by the files on disk, and count as work only while the index has them:
// an ignored file that is tracked, the commit of an empty submodule, and the executable bit where
// core.fileMode is off. Restoring a checkpoint must stage these, or they would drop out of the work.

// absentMode is the mode that git reports for the side of a change that lacks the path.
const absentMode = "000000"

// indexDifference is a path whose index entry differs from a checkpoint's.
type indexDifference struct {
	path                     string
	mode, object             string // in the index
	wantedMode, wantedObject string // in the checkpoint
}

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

// indexDifferences runs a diff from the index's side to the checkpoint's. It leaves out paths that are in conflict.
func indexDifferences(ctx context.Context, runner gitcmd.Runner, command string, args ...string) ([]indexDifference, error) {
	records, err := runner.Records(ctx, slices.Concat([]string{command, "-z", "--raw", "--no-renames", "--ignore-submodules=none"}, args, []string{"--"})...)
	var differences []indexDifference
	for pair := range slices.Chunk(records, 2) {
		fields := strings.Fields(pair[0]) // :MODE MODE OBJECT OBJECT LETTER
		if len(pair) == 2 && len(fields) == 5 && fields[4] != "U" {
			differences = append(differences, indexDifference{
				path: pair[1], mode: fields[0][1:], object: fields[2], wantedMode: fields[1], wantedObject: fields[3],
			})
		}
	}
	return differences, err
}

// indexOnlyEntries returns the lines for `git update-index --index-info` that stage the index-only changes
// at some paths. It never replaces a file's staged content.
func indexOnlyEntries(ctx context.Context, runner gitcmd.Runner, top string, differences []indexDifference, paths map[string]bool) ([]string, error) {
	differences = slices.DeleteFunc(differences, func(d indexDifference) bool {
		return !paths[d.path] || d.mode == d.wantedMode && d.mode != gitcmd.GitlinkMode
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
		isNew := d.mode == absentMode
		switch {
		case d.isSubmodule(), ignored[d.path], fileMode == "false" && isNew && d.wantedMode == "100755":
			entries = append(entries, d.wantedMode+" "+d.wantedObject+"\t"+d.path)
		case fileMode == "false" && strings.HasPrefix(d.mode, "100") && strings.HasPrefix(d.wantedMode, "100"):
			entries = append(entries, d.wantedMode+" "+d.object+"\t"+d.path)
		}
	}
	return entries, nil
}

// isSubmodule reports whether each side has either a submodule or nothing.
func (d indexDifference) isSubmodule() bool {
	return (d.mode == gitcmd.GitlinkMode || d.mode == absentMode) && (d.wantedMode == gitcmd.GitlinkMode || d.wantedMode == absentMode)
}

// ignoredNewFiles returns the paths that the index lacks, and that are on disk but ignored.
func ignoredNewFiles(ctx context.Context, runner gitcmd.Runner, top string, differences []indexDifference) (map[string]bool, error) {
	var asked []string
	for _, d := range differences {
		if d.mode != absentMode || fsutil.FirstNonFolder(top, path.Dir(d.path)) != "" {
			continue
		}
		if info, err := os.Lstat(filepath.Join(top, d.path)); err == nil && !info.IsDir() {
			asked = append(asked, "./"+d.path) // A first colon would be taken for magic.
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
