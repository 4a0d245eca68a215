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

// copier copies files from the user's checkouts into a new worktree. It overwrites nothing, and os.Root stops it
// from following a symbolic link out of a checkout or the worktree.
type copier struct {
	sources  []*os.Root // in order of preference
	from, to *os.Root   // the source being read, and the new worktree
	copied   map[string]bool
	reasons  []string            // why files were skipped, in order of first occurrence
	skipped  map[string][]string // the files, by reason
}

const (
	// These are reasons for skipping a file, as the notices print them.
	notIgnored   = "git does not ignore it in the worktree"
	isVirtualenv = "a virtualenv runs the code of the checkout that it was made in. Create one in this repository's `setup` instead"
	// virtualenvFile is in a registration, and has the notice about the virtualenvs that were left out.
	virtualenvFile = "andon-virtualenvs"
)

// copyIgnored copies ignored files from the user's checkout into the runner's checkout: the files that match the
// entries of the `copy` setting, and the untracked files in hooksDir. The notices list what was not copied.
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

// VirtualenvNotice says which virtualenvs were left out of the checkout at dir. It returns "" if none was left out.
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

// skip records that a path was not copied, and why.
func (c *copier) skip(name, reason string) {
	if c.skipped[reason] == nil {
		c.reasons = append(c.reasons, reason)
	}
	// Several matches may lie in one virtualenv, which is listed only once.
	if reason != isVirtualenv || !slices.Contains(c.skipped[reason], name) {
		c.skipped[reason] = append(c.skipped[reason], name)
	}
}

// copyEntry copies what one entry of the list matches. It takes each match from the first source that has it, so
// that no folder is a mix of two sources.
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
			named := name == path.Clean(entry)
			if err := c.copyMatch(ctx, name, named); err != nil {
				return err
			}
		}
	}
	if len(matched) == 0 {
		c.skip(entry, "nothing in the repository matches it")
	}
	return nil
}

// copyMatch copies one matched path. If the worktree has that file already, it is reported only if the entry named
// it exactly: a glob such as .env* often also matches a tracked .env.example.
func (c *copier) copyMatch(ctx context.Context, name string, named bool) error {
	// Unlike c.from, os.DirFS follows a link to a virtualenv that is kept elsewhere.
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

// copyHooks copies what a tool such as husky has generated in the folder that core.hooksPath names. Without those
// files, git would silently skip every hook.
func (c *copier) copyHooks(ctx context.Context, dir string) error {
	if dir == "" || isDotGit(strings.Split(dir, "/")[0]) {
		return nil
	}
	for _, source := range c.sources {
		if _, err := source.Lstat(dir); err == nil {
			c.from = source
			const named = false // The user did not list this folder.
			return c.copyMatch(ctx, dir, named)
		}
	}
	return nil
}

// makeFolder makes dir in the worktree. It reports false if dir, or a folder above it, is a link, a file or .git.
func (c *copier) makeFolder(dir string) bool {
	if dir == "." {
		return true
	}
	if isDotGit(dir) {
		return false
	}
	if !c.makeFolder(path.Dir(dir)) {
		return false
	}
	if info, err := c.to.Lstat(dir); err == nil {
		return info.IsDir()
	}
	info, err := c.from.Stat(dir)
	if err != nil {
		return false
	}
	if err := c.to.Mkdir(dir, 0o700); err != nil {
		return false
	}
	return c.to.Chmod(dir, info.Mode().Perm()|0o700) == nil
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

// removeUnignored deletes the copies that git does not ignore, which would show up in the diff. Git is asked only
// after the copying, because a folder such as .venv brings its own ignore rules.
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
		// Remove the folders above it too, up to the first that is not empty.
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if err := c.to.Remove(dir); err != nil {
				break
			}
		}
	}
	return nil
}
