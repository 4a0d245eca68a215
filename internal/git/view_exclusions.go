package git

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Exclusions are paths that git ignores in one worktree only: files that the setup made, and ignored
// files whose rule a rewind took away. The agent's own git must ignore them too, and git has no ignore
// file for a single worktree. So a conditional include in the repository's config sets core.excludesFile
// for it. The files that it names are in the scratch folder, and git passes over them if they are gone.

func (w Worktree) exclusionsConfig() string { return filepath.Join(w.Scratch, "exclusions.gitconfig") }
func (w Worktree) exclusionsFile() string   { return filepath.Join(w.Scratch, "exclusions") }

// stillIgnoredFile lists the paths that were ignored before a rewind, and would not be after it.
func (w Worktree) stillIgnoredFile() string { return filepath.Join(w.Scratch, "still-ignored") }

func (w Worktree) setStillIgnored(ctx context.Context, gitDir string, paths []string) error {
	if err := saveState(w.stillIgnoredFile(), paths); err != nil {
		return err
	}
	return w.applyExclusions(ctx, gitDir)
}

// applyExclusions makes git ignore the paths that are recorded.
func (w Worktree) applyExclusions(ctx context.Context, gitDir string) error {
	stillIgnored, err := loadState[[]string](w.stillIgnoredFile())
	if err != nil {
		return err
	}
	fromSetup, err := setupPaths(gitDir)
	if err != nil {
		return err
	}
	paths := slices.Concat(stillIgnored, fromSetup)
	if len(paths) == 0 {
		return w.dropExclusions(ctx, commonDirOf(gitDir))
	}
	rules, err := w.ignoreRules(ctx, gitDir, paths)
	if err != nil {
		return err
	}
	if err := writeWhole(w.exclusionsFile(), rules); err != nil {
		return err
	}
	if err := writeWhole(w.exclusionsConfig(), []byte("[core]\nexcludesFile = "+Quote(w.exclusionsFile())+"\n")); err != nil {
		return err
	}
	condition := escapeGlob(gitDir)
	if w.Owned {
		condition = "worktrees/" + escapeGlob(filepath.Base(gitDir)) // This still matches if the repository moves.
	}
	return changeConfig(ctx, commonDirOf(gitDir),
		"--replace-all", "--fixed-value", "includeIf.gitdir:"+condition+".path", w.exclusionsConfig(), w.exclusionsConfig())
}

// ignoreRules returns the user's own core.excludesFile, which ours replaces, with a rule for each path.
func (w Worktree) ignoreRules(ctx context.Context, gitDir string, paths []string) ([]byte, error) {
	files, err := inRepo(gitDir).records(ctx, "config", "-z", "--type=path", "--get-all", "core.excludesFile")
	if err != nil && !exitedWith(err, 1) {
		return nil, err
	}
	home, _ := os.UserHomeDir() // Without one, no such file is found.
	own := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git/ignore")
	for _, file := range files {
		if file != w.exclusionsFile() {
			own = file
		}
	}
	rules := []string{readLine(own)}
	if !filepath.IsAbs(own) {
		rules[0] = readPlain(filepath.Join(w.Repo, own))
	}
	for _, path := range paths {
		rules = append(rules, "/"+escapeGlob(path))
	}
	return []byte(strings.Join(rules, "\n") + "\n"), nil
}

// escapeGlob returns a pattern that matches a path. A pattern can't hold a line break, so any character matches there.
func escapeGlob(path string) string {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, ` `, `\ `, "\n", "?", "\r", "?").Replace(path)
}

// dropExclusions takes the include out of the repository's config, if there is one.
func (w Worktree) dropExclusions(ctx context.Context, commonDir string) error {
	if !exists(w.exclusionsConfig()) {
		return nil
	}
	includes, err := inRepo(commonDir).settings(ctx, `^includeif\.gitdir:.*\.path$`, "--local")
	if err != nil {
		return err
	}
	for key := range includes {
		// Sessions in the user's own folder share a key. git exits with 5 if ours is not among its values.
		if includes[key] != w.exclusionsConfig() && w.Owned {
			continue
		}
		if err := changeConfig(ctx, commonDir, "--unset-all", "--fixed-value", key, w.exclusionsConfig()); err != nil && !exitedWith(err, 5) {
			return err
		}
	}
	return errors.Join(os.Remove(w.exclusionsConfig()), os.RemoveAll(w.exclusionsFile()))
}

// changeConfig waits for another program's change of the config, which git itself does not.
func changeConfig(ctx context.Context, commonDir string, args ...string) error {
	return changeRegistry(ctx, commonDir, func(git runner) error {
		awaitUnlocked(filepath.Join(commonDir, "config.lock"))
		return git.run(ctx, append([]string{"config", "--local"}, args...)...)
	})
}

// awaitUnlocked waits a short while for one of git's lock files to go.
func awaitUnlocked(lock string) {
	for giveUp := time.Now().Add(2 * time.Second); exists(lock) && time.Now().Before(giveUp); {
		time.Sleep(20 * time.Millisecond)
	}
}
