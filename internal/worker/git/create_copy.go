package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// copier brings files from the user's checkout into a fresh one. It overwrites
// nothing, and os.Root keeps it inside both.
type copier struct {
	from, to *os.Root
	copied   map[string]bool
	reasons  []string            // why files were skipped, in the order first met
	skipped  map[string][]string // the files, by reason
}

const notIgnored = "git does not ignore it in the worktree"

// copyIgnored copies the entries from repo into the checkout where git runs.
func copyIgnored(ctx context.Context, repo string, git runner, entries []string) (notices []string, err error) {
	if len(entries) == 0 {
		return nil, nil
	}
	c := copier{copied: map[string]bool{}, skipped: map[string][]string{}}
	if c.from, err = os.OpenRoot(repo); err != nil {
		return []string{fmt.Sprintf("Nothing was copied: %v.", err)}, nil
	}
	defer c.from.Close()
	if c.to, err = os.OpenRoot(git.dir); err != nil {
		return nil, err
	}
	defer c.to.Close()

	for _, entry := range entries {
		if err := c.copyEntry(ctx, entry); err != nil {
			return nil, err
		}
	}
	if err := c.takeBackVisible(ctx, git); err != nil {
		return nil, err
	}
	for _, reason := range c.reasons {
		notices = append(notices, fmt.Sprintf("Did not copy %s: %s.", someOf(c.skipped[reason]), reason))
	}
	return notices, nil
}

func (c *copier) skip(name, reason string) {
	if c.skipped[reason] == nil {
		c.reasons = append(c.reasons, reason)
	}
	c.skipped[reason] = append(c.skipped[reason], name)
}

func (c *copier) copyEntry(ctx context.Context, entry string) error {
	if !filepath.IsLocal(entry) {
		c.skip(entry, "it is not a relative path inside the repository")
		return nil
	}
	matches := []string{path.Clean(entry)}
	if _, err := c.from.Lstat(matches[0]); err != nil {
		matches, _ = fs.Glob(c.from.FS(), matches[0]) // a malformed pattern matches nothing
	}
	if len(matches) == 0 {
		c.skip(entry, "nothing in the repository matches it")
	}
	for _, name := range matches {
		if info, err := c.to.Lstat(name); err == nil && !info.IsDir() && !c.copied[name] {
			c.skip(name, notIgnored)
		} else if !c.makeFolder(path.Dir(name)) {
			c.skip(name, "a link or a file is in its way")
		} else if err := c.copyTree(ctx, name); err != nil {
			return err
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
	children, err := fs.ReadDir(c.from.FS(), dir)
	if err != nil {
		return err
	}
	if !c.makeFolder(dir) {
		c.skip(dir, "a link or a file is in its way")
		return nil
	}
	for _, child := range children {
		if err := c.copyTree(ctx, path.Join(dir, child.Name())); err != nil {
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

// takeBackVisible deletes the copies that would show in the diff. git is asked
// afterwards, because a folder such as .venv brings its own ignore rules.
func (c *copier) takeBackVisible(ctx context.Context, git runner) error {
	visible, err := git.records(ctx, "ls-files", "-z", "--others", "--exclude-standard")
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
