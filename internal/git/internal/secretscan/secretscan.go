// Package secretscan finds the files that look like secrets in git trees and commits. Package secretfile judges each
// file. Start with [Added].
package secretscan

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/secretfile"
)

// Added returns the files that look like secrets, among those that were added between two trees or commits. If the
// argument before is "", every file counts as added.
func Added(ctx context.Context, runner gitcmd.Runner, before, after string) ([]string, error) {
	return Scanner{}.Between(ctx, runner, before, after, "A")
}

// AddedInCommits is like Added, for each commit that the revisions select, such as "tip", "^base". So it also finds
// a file that a later commit deleted.
func AddedInCommits(ctx context.Context, runner gitcmd.Runner, revisions ...string) ([]string, error) {
	return Scanner{}.InCommits(ctx, runner, revisions...)
}

// LikelyOnDisk reports whether a regular file in a checkout looks like a secret.
func LikelyOnDisk(top, name string) bool {
	var content []byte
	if info, err := os.Lstat(filepath.Join(top, name)); err == nil && info.Size() <= secretfile.MaxSize {
		content = []byte(fsutil.ReadRegular(filepath.Join(top, name)))
	}
	return secretfile.Likely(name, content)
}

// namedBlob is one version of a file.
type namedBlob struct{ path, object string }

// Scanner remembers which blobs look like secrets, so that each is read once.
type Scanner map[namedBlob]bool

// Between returns the files that look like secrets among those that differ between two trees. filter is a value for
// --diff-filter, such as "A".
func (s Scanner) Between(ctx context.Context, runner gitcmd.Runner, from, to, filter string) ([]string, error) {
	if from == "" {
		var err error
		from, err = gitcmd.TreeOf(ctx, runner, "")
		if err != nil {
			return nil, err
		}
	}
	records, err := runner.Records(ctx, "diff-tree", "-r", "-z", "--raw", "--find-renames=100%", "--diff-filter="+filter, from, to)
	if err != nil {
		return nil, err
	}
	return s.scan(ctx, runner, newBlobs(records))
}

// InCommits is like AddedInCommits, but uses the scanner's cache.
func (s Scanner) InCommits(ctx context.Context, runner gitcmd.Runner, revisions ...string) ([]string, error) {
	commits, err := runner.Lines(ctx, slices.Concat([]string{"rev-list"}, revisions, []string{"--"})...)
	if err != nil || len(commits) == 0 {
		return nil, err
	}
	records, err := runner.WithStdin(commits, "\n").Records(ctx,
		"diff-tree", "--stdin", "--root", "--no-commit-id", "-r", "-z", "--raw", "--find-renames=100%", "--diff-filter=A")
	if err != nil {
		return nil, err
	}
	return s.scan(ctx, runner, newBlobs(records))
}

// newBlobs parses raw diff records, and returns the new side of each regular file.
func newBlobs(records []string) (blobs []namedBlob) {
	for _, change := range gitcmd.ParseRawDiff(records) {
		if gitcmd.IsFileMode(change.Mode) {
			blobs = append(blobs, namedBlob{path: change.Path, object: change.Object})
		}
	}
	return blobs
}

// scan returns the sorted paths of the blobs that look like secrets.
func (s Scanner) scan(ctx context.Context, runner gitcmd.Runner, blobs []namedBlob) (paths []string, _ error) {
	unknown := slices.DeleteFunc(slices.Clone(blobs), func(blob namedBlob) bool {
		_, known := s[blob]
		return known
	})
	if err := s.read(ctx, runner, unknown); err != nil {
		return nil, err
	}
	for _, blob := range blobs {
		if s[blob] {
			paths = append(paths, blob.path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

func (s Scanner) read(ctx context.Context, runner gitcmd.Runner, blobs []namedBlob) error {
	if len(blobs) == 0 {
		return nil
	}
	objects := make([]string, len(blobs))
	for i, blob := range blobs {
		objects[i] = blob.object
	}
	return runner.WithStdin(objects, "\n").Stream(ctx, func(out io.Reader) error {
		reader := bufio.NewReader(out)
		for _, blob := range blobs {
			content, err := readSmallBlob(reader)
			if err != nil {
				return fmt.Errorf("read %s: %w", blob.path, err)
			}
			s[blob] = secretfile.Likely(blob.path, content)
		}
		return nil
	}, "cat-file", "--buffer", "--batch=%(objectsize)")
}

// readSmallBlob reads one object from the output of `git cat-file --batch`. It returns nil for a blob that is too
// large to check.
func readSmallBlob(reader *bufio.Reader) ([]byte, error) {
	header, err := reader.ReadString('\n')
	if err != nil {
		return nil, err
	}
	size, err := strconv.Atoi(strings.TrimSpace(header))
	if err != nil {
		return nil, fmt.Errorf("git answered %q", header)
	}
	if size > secretfile.MaxSize {
		_, err = reader.Discard(size + 1)
		return nil, err
	}
	content := make([]byte, size+1) // Git prints a newline after the content.
	_, err = io.ReadFull(reader, content)
	return content[:size], err
}
