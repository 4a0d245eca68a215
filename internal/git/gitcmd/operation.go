package gitcmd

import (
	"context"
	"path/filepath"

	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/layout"
)

// operations lists the operations that git can be in the middle of, each with the file or the ref that shows it.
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

// OperationIn returns the name of the unfinished operation in a checkout, such as "rebase", or "" if there is none.
func OperationIn(ctx context.Context, gitDir string) string {
	for _, operation := range operations {
		if fsutil.Exists(filepath.Join(gitDir, operation.file)) {
			return operation.name
		}
		if operation.isRef && fsutil.Exists(filepath.Join(gitDir, "reftable")) {
			// In a reftable repository the ref is not a file. If git fails here, the caller's next command fails
			// too.
			if commit, _ := InRepo(gitDir).Resolve(ctx, operation.file); commit != "" {
				return operation.name
			}
		}
	}
	return ""
}
