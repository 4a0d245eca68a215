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

// TreeWithout returns a tree less some paths.
func TreeWithout(ctx context.Context, runner Runner, tree string, paths []string) (string, error) {
	entries := make([]string, len(paths))
	for i, path := range paths {
		entries[i] = "0 " + strings.Repeat("0", len(tree)) + "\t" + path
	}
	return EditTree(ctx, runner, tree, entries)
}

// EditTree returns a tree with some entries changed. They are lines for update-index --index-info.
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

// WriteBlob writes a regular file below dir, with its bytes as they are stored.
func WriteBlob(ctx context.Context, runner Runner, dir string, file Change) error {
	target := filepath.Join(dir, file.Path)
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	mode := os.FileMode(0o666)
	if file.Mode == "100755" {
		mode = 0o777
	}
	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	return errors.Join(runner.Write(ctx, out, "cat-file", "blob", file.Object), out.Close())
}

var objectIDPattern = lazyregexp.New(`^[0-9a-f]{40,64}$`)

// IsObjectID reports whether text has the form of a full SHA-1 or SHA-256 object id.
func IsObjectID(text string) bool { return objectIDPattern().MatchString(text) }

// SameFiles compares two commits or trees.
func SameFiles(ctx context.Context, runner Runner, a, b string) (bool, error) {
	if a == "" || b == "" {
		return false, nil
	}
	trees, err := runner.Lines(ctx, "rev-parse", a+"^{tree}", b+"^{tree}")
	return err == nil && trees[0] == trees[1], err
}

// TreeOf gives a commit's tree, or the empty tree for no commit.
func TreeOf(ctx context.Context, runner Runner, commit string) (string, error) {
	if commit == "" {
		return runner.Text(ctx, "hash-object", "-t", "tree", "--stdin")
	}
	return runner.Text(ctx, "rev-parse", "--verify", commit+"^{tree}")
}

// WithPrivateObjects runs read with a git that adds no object to the repository.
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
