// Package exclude makes git ignore some paths in one worktree only: the files that the repository's setup command
// made, and ignored files whose rule a rewind removed. It runs in the worker.
//
// The agent's own git must ignore them too, and git has no ignore file for a single worktree. So [Apply] adds a
// conditional include to the repository's config, which sets core.excludesFile for that worktree. The included files
// are in the scratch folder, and git skips them if they are gone.
package exclude

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/layout"
	"github.com/andon/andon/internal/git/internal/snapshot"
)

// configFile returns the config file that the repository's config includes.
func configFile(w git.Worktree) string { return filepath.Join(w.Scratch, "exclusions.gitconfig") }

// RulesFile returns the file that is the worktree's core.excludesFile. It exists only while some path is excluded.
func RulesFile(w git.Worktree) string { return filepath.Join(w.Scratch, "exclusions") }

// StillIgnoredFile returns the file that lists the paths which were ignored before a rewind, and that the rules after
// the rewind would no longer ignore.
func StillIgnoredFile(w git.Worktree) string { return filepath.Join(w.Scratch, "still-ignored") }

// SetStillIgnored replaces the list in StillIgnoredFile, and applies it.
func SetStillIgnored(ctx context.Context, w git.Worktree, gitDir string, paths []string) error {
	if err := fsutil.SaveGob(StillIgnoredFile(w), paths); err != nil {
		return err
	}
	return Apply(ctx, w, gitDir)
}

// Apply makes git ignore the paths that the setup made and those in StillIgnoredFile.
func Apply(ctx context.Context, w git.Worktree, gitDir string) error {
	stillIgnored, err := fsutil.LoadGob[[]string](StillIgnoredFile(w))
	if err != nil {
		return err
	}
	fromSetup, err := snapshot.SetupPaths(gitDir)
	if err != nil {
		return err
	}
	paths := slices.Concat(stillIgnored, fromSetup)
	if len(paths) == 0 {
		return Drop(ctx, w, layout.CommonDirOf(gitDir))
	}
	rules, err := ignoreRules(ctx, w, gitDir, paths)
	if err != nil {
		return err
	}
	if err := fsutil.WriteAtomic(RulesFile(w), rules); err != nil {
		return err
	}
	if err := fsutil.WriteAtomic(configFile(w), []byte("[core]\nexcludesFile = "+gitcmd.QuoteConfig(RulesFile(w))+"\n")); err != nil {
		return err
	}
	condition := escapeGlob(gitDir)
	if w.Owned {
		condition = "worktrees/" + escapeGlob(filepath.Base(gitDir)) // This still matches if the repository moves.
	}
	return changeConfig(ctx, layout.CommonDirOf(gitDir),
		"--replace-all", "--fixed-value", "includeIf.gitdir:"+condition+".path", configFile(w), configFile(w))
}

// ignoreRules returns the rules of the user's own core.excludesFile, which RulesFile replaces, followed by a rule
// for each path.
func ignoreRules(ctx context.Context, w git.Worktree, gitDir string, paths []string) ([]byte, error) {
	files, err := gitcmd.InRepo(gitDir).Records(ctx, "config", "-z", "--type=path", "--get-all", "core.excludesFile")
	if err != nil && !gitcmd.ExitedWith(err, 1) {
		return nil, err
	}
	home, _ := os.UserHomeDir() // Without a home folder, the file is simply not found.
	own := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git/ignore")
	for _, file := range files {
		if file != RulesFile(w) {
			own = file
		}
	}
	rules := []string{fsutil.ReadLine(own)}
	if !filepath.IsAbs(own) {
		rules[0] = fsutil.ReadRegular(filepath.Join(w.Repo, own))
	}
	for _, path := range paths {
		rules = append(rules, "/"+escapeGlob(path))
	}
	return []byte(strings.Join(rules, "\n") + "\n"), nil
}

// escapeGlob returns a pattern that matches a path. A pattern can't contain a line break, so each line break becomes a
// wildcard for one character.
func escapeGlob(path string) string {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, ` `, `\ `, "\n", "?", "\r", "?").Replace(path)
}

// noSuchValue is the exit code of `git config --unset-all` for a value that is not set.
const noSuchValue = 5

// Drop removes the worktree's include from the repository's config, if there is one.
func Drop(ctx context.Context, w git.Worktree, commonDir string) error {
	if !fsutil.Exists(configFile(w)) {
		return nil
	}
	includes, err := gitcmd.InRepo(commonDir).Settings(ctx, `^includeif\.gitdir:.*\.path$`, "--local")
	if err != nil {
		return err
	}
	for key := range includes {
		// Sessions in the user's own folder share one key, so this session's value may be hidden behind a later one.
		if includes[key] != configFile(w) && w.Owned {
			continue
		}
		err := changeConfig(ctx, commonDir, "--unset-all", "--fixed-value", key, configFile(w))
		if err != nil && !gitcmd.ExitedWith(err, noSuchValue) {
			return err
		}
	}
	return errors.Join(os.Remove(configFile(w)), os.RemoveAll(RulesFile(w)))
}

// changeConfig runs `git config --local`. It first waits for any other program that is changing the config, which
// git itself does not do.
func changeConfig(ctx context.Context, commonDir string, args ...string) error {
	return git.WithRegistryLock(ctx, commonDir, func(runner gitcmd.Runner) error {
		fsutil.WaitForUnlock(filepath.Join(commonDir, "config.lock"))
		return runner.Run(ctx, append([]string{"config", "--local"}, args...)...)
	})
}

// IgnoredUnder reports which of the names git will ignore once the changes in rules are made to the .gitignore
// files. It asks git in a temporary folder that contains only the changed versions of those files, and the unchanged
// .gitignore files above the names.
func IgnoredUnder(ctx context.Context, w git.Worktree, v *snapshot.View, rules []gitcmd.Change, names []string) (map[string]bool, error) {
	if len(names) == 0 {
		return nil, nil
	}
	dir := v.File("rules")
	defer os.RemoveAll(dir)
	if err := fsutil.CopyAlongPaths(v.Top, dir, ".gitignore", names); err != nil {
		return nil, err
	}
	for _, rule := range rules {
		if err := os.RemoveAll(filepath.Join(dir, rule.Path)); err != nil {
			return nil, err
		}
		if gitcmd.IsFileMode(rule.Mode) {
			if err := gitcmd.WriteBlob(ctx, v.WithoutIndex(), dir, rule); err != nil {
				return nil, err
			}
		}
	}
	fromSetup, err := snapshot.SetupPaths(v.GitDir)
	if err != nil {
		return nil, err
	}
	excludes, err := ignoreRules(ctx, w, v.GitDir, fromSetup)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(v.File("excludes"), excludes, 0o600); err != nil {
		return nil, err
	}
	asked := make([]string, len(names))
	for i, name := range names {
		asked[i] = "./" + name // Git would read a leading colon as pathspec magic.
		if strings.HasSuffix(name, "/") {
			// Git must find a real folder there. It would read a final slash as a file with an empty name.
			asked[i] = strings.TrimSuffix(asked[i], "/")
			if err := os.MkdirAll(filepath.Join(dir, name), 0o700); err != nil {
				return nil, err
			}
		}
	}
	found, err := gitcmd.InCheckout(dir, v.GitDir).WithIndex(v.File("no-index")).WithConfig("core.excludesFile="+v.File("excludes")).
		WithStdin(asked, "\x00").Records(ctx, "check-ignore", "--no-index", "-z", "--stdin")
	if err != nil && !gitcmd.ExitedWith(err, 1) {
		return nil, err
	}
	ignored := map[string]bool{}
	for _, name := range found {
		ignored[path.Clean(name)] = true
		ignored[path.Clean(name)+"/"] = true
	}
	return ignored, nil
}
