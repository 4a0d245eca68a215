package gitcmd

import (
	"context"
	"path/filepath"

	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/layout"
)

// operations are what git can be in the middle of, by the file or the ref that says so.
var operations = []struct {
	file, name string
	isRef      bool
}{
	{file: "rebase-merge", name: "rebase"},
	{file: "rebase-apply", name: "rebase"},
	{file: "MERGE_HEAD", name: "merge"},
	{file: "CHERRY_PICK_HEAD", name: "cherry-pick", isRef: true},
	{file: "REVERT_HEAD", name: "revert", isRef: true},
	{file: "sequencer", name: "cherry-pick or revert"},
	{file: layout.OperationFile, name: "rebase, cherry-pick or revert"},
}

// OperationIn names what git is in the middle of in a checkout, if anything.
func OperationIn(ctx context.Context, gitDir string) string {
	for _, operation := range operations {
		if fsutil.Exists(filepath.Join(gitDir, operation.file)) {
			return operation.name
		}
		if operation.isRef && fsutil.Exists(filepath.Join(gitDir, "reftable")) {
			if commit, _ := InRepo(gitDir).Resolve(ctx, operation.file); commit != "" { // The next command tells of a failure.
				return operation.name
			}
		}
	}
	return ""
}
