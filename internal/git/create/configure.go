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
	// gitCryptFolder holds the keys of an unlocked repository. git-crypt looks for it in each checkout's own git
	// folder.
	gitCryptFolder = "git-crypt"
)

// configure makes git behave in a new registration as it does in the user's checkout. It must run before any file is
// checked out. It returns core.hooksPath if that is a folder inside the checkout.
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

// userSettings reads the user's own values of the settings that configure needs.
func userSettings(ctx context.Context, gitDir string) (map[string]string, error) {
	return gitcmd.InRepo(gitDir).WithoutPinnedConfig().Settings(ctx, `^core\.(hookspath|worktree|bare)$`)
}

// pinWorkTree overrides core.worktree and core.bare for one worktree. While extensions.worktreeConfig
// is on, git applies the shared values to every worktree, so a command in a session would act on the
// user's own files. While it is off, git ignores both the shared values and the config.worktree file that this
// function writes.
func pinWorkTree(ctx context.Context, w git.Worktree, gitDir string) error {
	runner := gitcmd.InRepo(gitDir)
	file := filepath.Join(gitDir, "config.worktree")
	if err := runner.Run(ctx, "config", "--file", file, "core.bare", "false"); err != nil {
		return err
	}
	if shared, _ := runner.Text(ctx, "config", "--local", "core.worktree"); shared == "" { // The command fails if the key is not set.
		return nil
	}
	return runner.Run(ctx, "config", "--file", file, "core.worktree", w.Path)
}

// requireOwnFiles returns a problem if plain git in the worktree would act on the files of another folder.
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

// copyGitCryptKeys copies the user's git-crypt keys into a registration. With a link instead of a copy, `git-crypt
// lock` in a session would delete the user's own keys.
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
