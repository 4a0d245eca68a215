package create

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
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
	"github.com/andon/andon/internal/git/internal/strutil"
	"github.com/andon/andon/internal/lib/copylist"
)

// copier brings files from the user's checkouts into a fresh one. It overwrites
// nothing, and os.Root keeps it inside both.
type copier struct {
	sources  []*os.Root // best first
	from, to *os.Root   // from is the source being read
	copied   map[string]bool
	reasons  []string            // why files were skipped, in the order first met
	skipped  map[string][]string // the files, by reason
}

const (
	notIgnored   = "git does not ignore it in the worktree"
	isVirtualenv = "a virtualenv runs the code of the checkout that it was made in. Create one in this repository's `setup` instead"
	// virtualenvFile is in a registration, and has the notice about the virtualenvs that were left out.
	virtualenvFile = "andon-virtualenvs"
)

// copyIgnored copies the entries, and the untracked files in the folder of git's hooks, into the checkout where git runs.
func copyIgnored(ctx context.Context, w git.Worktree, runner gitcmd.Runner, gitDir string, entries []string, hooksDir string) (notices []string, err error) {
	if len(entries) == 0 && hooksDir == "" {
		return nil, nil
	}
	c := copier{copied: map[string]bool{}, skipped: map[string][]string{}}
	for _, dir := range w.CopySources() {
		source, err := os.OpenRoot(dir)
		if err != nil {
			notices = append(notices, fmt.Sprintf("Nothing was copied from %s: %v.", dir, err))
			continue
		}
		defer source.Close()
		c.sources = append(c.sources, source)
	}
	c.to, err = os.OpenRoot(runner.Dir())
	if err != nil {
		return nil, err
	}
	defer c.to.Close()

	for _, entry := range entries {
		if err := c.copyEntry(ctx, entry); err != nil {
			return nil, err
		}
	}
	if err := c.copyHooks(ctx, hooksDir); err != nil {
		return nil, err
	}
	if err := c.removeUnignored(ctx, runner); err != nil {
		return nil, err
	}
	if err := snapshot.RecordCopied(ctx, runner, gitDir); err != nil {
		return nil, err
	}
	for _, reason := range c.reasons {
		notices = append(notices, c.notice(reason))
	}
	if c.skipped[isVirtualenv] != nil {
		err = fsutil.WriteBelow(gitDir, virtualenvFile, []byte(c.notice(isVirtualenv)))
	}
	return notices, err
}

// VirtualenvNotice says which virtualenvs were left out of the checkout at dir. It returns "" if none was.
func VirtualenvNotice(dir string) string {
	gitDir := layout.GitDirOf(dir)
	if gitDir == "" {
		return ""
	}
	return fsutil.ReadRegular(filepath.Join(gitDir, virtualenvFile))
}

func (c *copier) notice(reason string) string {
	return fmt.Sprintf("Did not copy %s: %s.", strutil.Abbreviate(c.skipped[reason]), reason)
}

func (c *copier) skip(name, reason string) {
	if c.skipped[reason] == nil {
		c.reasons = append(c.reasons, reason)
	}
	// A virtualenv is skipped once for each file in it that an entry names.
	if reason != isVirtualenv || !slices.Contains(c.skipped[reason], name) {
		c.skipped[reason] = append(c.skipped[reason], name)
	}
}

// copyEntry takes each match from the first source that has it, so that no folder is a mix of two.
func (c *copier) copyEntry(ctx context.Context, entry string) error {
	if !filepath.IsLocal(entry) {
		c.skip(entry, "it is not a relative path inside the repository")
		return nil
	}
	matched := map[string]bool{}
	for _, source := range c.sources {
		c.from = source
		for _, name := range copylist.Match(source.FS(), entry) {
			if matched[name] {
				continue
			}
			matched[name] = true
			if err := c.copyMatch(ctx, name, name == path.Clean(entry)); err != nil {
				return err
			}
		}
	}
	if len(matched) == 0 {
		c.skip(entry, "nothing in the repository matches it")
	}
	return nil
}

// copyMatch says nothing about a tracked file that only a glob matched, as .env* matches .env.example.
func (c *copier) copyMatch(ctx context.Context, name string, named bool) error {
	// Unlike the root, this follows a link to a virtualenv that is kept elsewhere.
	if virtualenv := copylist.VirtualenvOf(os.DirFS(c.from.Name()), name); virtualenv != "" {
		c.skip(virtualenv, isVirtualenv)
		return nil
	}
	if info, err := c.to.Lstat(name); err == nil && !info.IsDir() && !c.copied[name] {
		if named {
			c.skip(name, notIgnored)
		}
		return nil
	}
	if !c.makeFolder(path.Dir(name)) {
		c.skip(name, "a link or a file is in its way")
		return nil
	}
	return c.copyTree(ctx, name)
}

// copyHooks copies what a tool such as husky has generated in the folder that core.hooksPath names.
// Without those files git would skip every hook, and say nothing.
func (c *copier) copyHooks(ctx context.Context, dir string) error {
	if dir == "" || isDotGit(strings.Split(dir, "/")[0]) {
		return nil
	}
	for _, source := range c.sources {
		if _, err := source.Lstat(dir); err == nil {
			c.from = source
			return c.copyMatch(ctx, dir, false)
		}
	}
	return nil
}

// makeFolder reports whether dir is now a real folder in the worktree, below real folders.
func (c *copier) makeFolder(dir string) bool {
	if dir == "." {
		return true
	}
	if isDotGit(dir) || !c.makeFolder(path.Dir(dir)) {
		return false
	}
	if info, err := c.to.Lstat(dir); err == nil {
		return info.IsDir()
	}
	info, err := c.from.Stat(dir)
	return err == nil && c.to.Mkdir(dir, 0o700) == nil && c.to.Chmod(dir, info.Mode().Perm()|0o700) == nil
}

func isDotGit(name string) bool { return strings.EqualFold(path.Base(name), ".git") }

func (c *copier) copyTree(ctx context.Context, name string) error {
	if err := ctx.Err(); err != nil || isDotGit(name) {
		return err
	}
	info, err := c.from.Lstat(name)
	switch {
	case err != nil:
	case info.IsDir() && copylist.IsVirtualenv(c.from.FS(), name):
		c.skip(name, isVirtualenv)
	case info.IsDir():
		err = c.copyFolder(ctx, name)
	case info.Mode().IsRegular():
		err = c.copyFile(name, info.Mode().Perm())
	case info.Mode().Type() == fs.ModeSymlink:
		err = c.copyLink(name)
	}
	switch {
	case errors.Is(err, fs.ErrPermission), errors.Is(err, fs.ErrNotExist):
		c.skip(name, "it can't be read")
	case err != nil && !errors.Is(err, fs.ErrExist):
		return err
	}
	return nil
}

func (c *copier) copyFolder(ctx context.Context, dir string) error {
	folder, err := c.from.Open(dir) // Not c.from.FS(), which rejects names that are not UTF-8.
	if err != nil {
		return err
	}
	children, err := folder.Readdirnames(-1)
	if err := errors.Join(err, folder.Close()); err != nil {
		return err
	}
	slices.Sort(children)
	if !c.makeFolder(dir) {
		c.skip(dir, "a link or a file is in its way")
		return nil
	}
	for _, child := range children {
		if err := c.copyTree(ctx, path.Join(dir, child)); err != nil {
			return err
		}
	}
	return nil
}

func (c *copier) copyFile(name string, mode fs.FileMode) error {
	src, err := c.from.Open(name)
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := c.to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	c.copied[name] = true
	_, err = io.Copy(dst, src)
	return errors.Join(err, dst.Chmod(mode), dst.Close())
}

func (c *copier) copyLink(name string) error {
	target, err := c.from.Readlink(name)
	if err != nil {
		return err
	}
	if _, err := c.to.Lstat(name); err == nil {
		return nil
	}
	if path.IsAbs(target) || !filepath.IsLocal(path.Join(path.Dir(name), target)) {
		c.skip(name, "it is a link that leads out of the worktree")
		return nil
	}
	c.copied[name] = true
	return c.to.Symlink(target, name)
}

// removeUnignored deletes the copies that would show in the diff. git is asked
// afterwards, because a folder such as .venv brings its own ignore rules.
func (c *copier) removeUnignored(ctx context.Context, runner gitcmd.Runner) error {
	visible, err := runner.Records(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	for _, name := range visible {
		if err := c.to.Remove(name); err != nil {
			return err
		}
		c.skip(name, notIgnored)
		// Its folders go too, up to the first that is not empty.
		for dir := path.Dir(name); dir != "." && c.to.Remove(dir) == nil; {
			dir = path.Dir(dir)
		}
	}
	return nil
}
