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

// Added lists the files that look like secrets and are in to but not in
// from. Both are trees or commits, and an empty from stands for no files.
func Added(ctx context.Context, runner gitcmd.Runner, from, to string) ([]string, error) {
	return Scanner{}.Between(ctx, runner, from, to, "A")
}

// AddedInCommits is newSecrets for every commit that the revisions select,
// such as "tip", "^base". It also finds a file that a later commit deleted.
func AddedInCommits(ctx context.Context, runner gitcmd.Runner, revisions ...string) ([]string, error) {
	return Scanner{}.InCommits(ctx, runner, revisions...)
}

// Between scans the files that differ between two trees in the way that a letter of --diff-filter says.
func (s Scanner) Between(ctx context.Context, runner gitcmd.Runner, from, to, letter string) ([]string, error) {
	if from == "" {
		var err error
		from, err = gitcmd.TreeOf(ctx, runner, "")
		if err != nil {
			return nil, err
		}
	}
	records, err := runner.Records(ctx, "diff-tree", "-r", "-z", "--raw", "--find-renames=100%", "--diff-filter="+letter, from, to)
	if err != nil {
		return nil, err
	}
	return s.scan(ctx, runner, newBlobs(records))
}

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

// LikelyOnDisk judges a regular file in a checkout.
func LikelyOnDisk(top, name string) bool {
	var content []byte
	if info, err := os.Lstat(filepath.Join(top, name)); err == nil && info.Size() <= secretfile.MaxSize {
		content = []byte(fsutil.ReadRegular(filepath.Join(top, name)))
	}
	return secretfile.Likely(name, content)
}

// namedBlob is one version of a file.
type namedBlob struct{ path, object string }

// newBlobs parses raw diff records, and returns the new side of each regular file.
func newBlobs(records []string) (blobs []namedBlob) {
	for pair := range slices.Chunk(records, 2) {
		fields := strings.Fields(pair[0]) // :MODE MODE OBJECT OBJECT LETTER
		if len(pair) == 2 && len(fields) == 5 && strings.HasPrefix(fields[1], "100") {
			blobs = append(blobs, namedBlob{path: pair[1], object: fields[3]})
		}
	}
	return blobs
}

// Scanner remembers which blobs look like secrets, so that each is read once.
type Scanner map[namedBlob]bool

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

// readSmallBlob reads one answer of cat-file. It returns nil for a blob that is too large to check.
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
	content := make([]byte, size+1) // A newline follows it.
	_, err = io.ReadFull(reader, content)
	return content[:size], err
}
