package create

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
)

const (
	codeWorktreeRedirected = "worktree_redirected"
	// gitCryptFolder holds the keys of an unlocked repository. git-crypt looks for it in each checkout's own git folder.
	gitCryptFolder = "git-crypt"
)

// configure makes git work in a new registration as it does in the user's checkout, before any file is
// checked out. It returns the folder of git's hooks, if that is a path inside the checkout.
func configure(ctx context.Context, w git.Worktree, gitDir string) (hooksDir string, err error) {
	if err := copyGitCryptKeys(w, gitDir); err != nil {
		return "", err
	}
	settings, err := userSettings(ctx, gitDir)
	if err != nil {
		return "", err
	}
	if dir := filepath.Clean(settings["core.hookspath"]); filepath.IsLocal(dir) && dir != "." && dir[0] != '~' {
		hooksDir = dir
	}
	if _, named := settings["core.worktree"]; named || settings["core.bare"] == "true" {
		err = pinWorkTree(ctx, w, gitDir)
	}
	return hooksDir, err
}

// userSettings reads the settings that configure needs, without the values that we pin for our own commands.
func userSettings(ctx context.Context, gitDir string) (map[string]string, error) {
	return gitcmd.InRepo(gitDir).WithoutPinnedConfig().Settings(ctx, `^core\.(hookspath|worktree|bare)$`)
}

// pinWorkTree overrides core.worktree and core.bare for one worktree. While extensions.worktreeConfig
// is on, git applies the shared values to every worktree, so a command in a session would act on the
// user's own files. While it is off, git ignores both the shared values and this file.
func pinWorkTree(ctx context.Context, w git.Worktree, gitDir string) error {
	runner, file := gitcmd.InRepo(gitDir), filepath.Join(gitDir, "config.worktree")
	if err := runner.Run(ctx, "config", "--file", file, "core.bare", "false"); err != nil {
		return err
	}
	if shared, _ := runner.Text(ctx, "config", "--local", "core.worktree"); shared == "" { // It fails if there is none.
		return nil
	}
	return runner.Run(ctx, "config", "--file", file, "core.worktree", w.Path)
}

// requireOwnFiles refuses a worktree in which plain git would act on another folder.
func requireOwnFiles(ctx context.Context, w git.Worktree, gitDir string) error {
	if !fsutil.Exists(filepath.Join(gitDir, "config.worktree")) {
		return nil
	}
	top, err := gitcmd.InDir(w.Path).Text(ctx, "rev-parse", "--show-toplevel")
	if err != nil || fsutil.SameFile(top, w.Path) {
		return err
	}
	return api.Conflict(codeWorktreeRedirected, "git in the session's worktree would act on the files in %s", top).
		WithHint("run `git config --show-origin core.worktree` in %s, unset it in that file, and try again", w.Path)
}

// copyGitCryptKeys makes a copy, because through a link `git-crypt lock` in a session would delete the user's own keys.
func copyGitCryptKeys(w git.Worktree, gitDir string) error {
	for _, source := range []string{w.GitDir, w.CommonDir} {
		keys := filepath.Join(source, gitCryptFolder, "keys")
		entries, err := os.ReadDir(keys)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, entry := range entries {
			name := filepath.Join(gitCryptFolder, "keys", entry.Name())
			if entry.IsDir() || fsutil.Exists(filepath.Join(gitDir, name)) {
				continue
			}
			key, err := os.ReadFile(filepath.Join(source, name))
			if err != nil {
				return err
			}
			if err := fsutil.WriteBelow(gitDir, name, key); err != nil {
				return err
			}
		}
	}
	return nil
}
