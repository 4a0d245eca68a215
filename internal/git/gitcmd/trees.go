package gitcmd

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/lib/disk"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

var objectIDPattern = lazyregexp.New(`^[0-9a-f]{40,64}$`)

// IsObjectID reports whether text has the form of a full SHA-1 or SHA-256 object id.
func IsObjectID(text string) bool { return objectIDPattern().MatchString(text) }

// TreeOf returns the tree of a commit, or the empty tree if commit is "".
func TreeOf(ctx context.Context, runner Runner, commit string) (string, error) {
	if commit == "" {
		return runner.Text(ctx, "hash-object", "-t", "tree", "--stdin")
	}
	return runner.Text(ctx, "rev-parse", "--verify", commit+"^{tree}")
}

// SameFiles reports whether two commits or trees have the same files. It reports false if either name is empty.
func SameFiles(ctx context.Context, runner Runner, a, b string) (bool, error) {
	if a == "" || b == "" {
		return false, nil
	}
	trees, err := runner.Lines(ctx, "rev-parse", a+"^{tree}", b+"^{tree}")
	return err == nil && trees[0] == trees[1], err
}

// TreeWithout returns a copy of a tree without the given paths.
func TreeWithout(ctx context.Context, runner Runner, tree string, paths []string) (string, error) {
	entries := make([]string, len(paths))
	for i, path := range paths {
		entries[i] = "0 " + strings.Repeat("0", len(tree)) + "\t" + path
	}
	return EditTree(ctx, runner, tree, entries)
}

// EditTree returns a copy of a tree with some entries changed. The entries are as for UpdateEntries.
func EditTree(ctx context.Context, runner Runner, tree string, entries []string) (string, error) {
	if len(entries) == 0 {
		return tree, nil
	}
	dir, remove, err := disk.TempDir()
	if err != nil {
		return "", err
	}
	defer remove()
	runner = runner.WithIndex(filepath.Join(dir, "index"))
	if err := runner.Run(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	if err := UpdateEntries(ctx, runner, entries); err != nil {
		return "", err
	}
	return runner.Text(ctx, "write-tree")
}

// WriteBlob writes the new side of a change as a regular file below dir. It writes the stored bytes, and runs no
// filter.
func WriteBlob(ctx context.Context, runner Runner, dir string, file Change) error {
	target := filepath.Join(dir, file.Path)
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	mode := os.FileMode(0o666)
	if file.Mode == ExecutableMode {
		mode = 0o777
	}
	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	return errors.Join(runner.Write(ctx, out, "cat-file", "blob", file.Object), out.Close())
}

// WithPrivateObjects calls read with a Runner that writes new objects to a temporary store, and not to the
// repository.
func WithPrivateObjects(ctx context.Context, runner Runner, read func(Runner) error) error {
	borrowed, err := runner.Text(ctx, "rev-parse", "--path-format=absolute", "--git-path", "objects")
	if err != nil {
		return err
	}
	dir, remove, err := disk.TempDir()
	if err != nil {
		return err
	}
	defer remove()
	if err := fsutil.WriteBelow(dir, "info/alternates", []byte(borrowed+"\n")); err != nil {
		return err
	}
	return read(runner.WithEnv("GIT_OBJECT_DIRECTORY=" + dir).WithConfig("core.fsync=none"))
}
