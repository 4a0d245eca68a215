package create

import (
	"context"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// EmptySubmodulesNotice is among the notices of every new worktree that has submodules.
const EmptySubmodulesNotice = "The worktree's submodules are empty. " +
	"To fill them, add `git submodule update --init --recursive` to this repository's `setup`."

// ignoredEnvFiles returns the ignored files such as .env in the user's checkout. The list is only for a notice, so a
// failure is ignored.
func ignoredEnvFiles(ctx context.Context, w git.Worktree) []string {
	ignored, _ := gitcmd.InCheckout(w.Repo, w.GitDir).Records(ctx,
		"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	return slices.DeleteFunc(ignored, func(file string) bool {
		_, name := path.Split(file)
		return name != ".envrc" && !strings.HasSuffix(name, ".env") && !strings.HasPrefix(name, ".env.")
	})
}

// missingFileNotices tells the user what their checkout has that the new worktree lacks.
func missingFileNotices(w git.Worktree, envFiles []string) (notices []string) {
	absent := slices.DeleteFunc(envFiles, func(file string) bool { return fsutil.Exists(filepath.Join(w.Path, file)) })
	if len(absent) > 0 {
		notices = append(notices, fmt.Sprintf(
			"Ignored files were not copied into the worktree: %s. To copy them, list them under `copy` in this repository's settings.",
			strutil.Abbreviate(absent)))
	}
	if !fsutil.Exists(filepath.Join(w.Path, w.Subdir)) {
		notices = append(notices, fmt.Sprintf(
			"The worktree has no folder %s, since git tracks nothing in it. The session runs in the nearest folder above.", w.Subdir))
	}
	if strings.Contains(fsutil.ReadRegular(filepath.Join(w.Path, ".gitmodules")), "[submodule") {
		notices = append(notices, EmptySubmodulesNotice)
	}
	if strings.Contains(fsutil.ReadRegular(filepath.Join(w.Path, ".gitattributes")), "filter=lfs") {
		if _, err := exec.LookPath("git-lfs"); err != nil {
			notices = append(notices,
				"Git LFS is not installed, so large files are only pointers. Install it, then run `git lfs install --local && git lfs pull` in the worktree.")
		}
	}
	return notices
}
