package gitcmd

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"strings"
)

// renameLimit bounds rename detection. With more candidates than this, only unedited files are seen as renamed.
const renameLimit = "1000"

// Range is the two ends of a diff. Each is a commit or a tree.
type Range struct{ From, To string }

// DiffArgs returns the git command that prints the diff in a format. It uses diff-tree, which reads few of the
// user's settings, and overrides those few.
func (r Range) DiffArgs(format ...string) []string {
	args := append([]string{
		"diff-tree", "-r", "--find-renames", "-l" + renameLimit, "--diff-algorithm=myers", "--indent-heuristic",
		"--no-ext-diff", "--no-textconv", "--ignore-submodules=none",
	}, format...)
	return append(args, r.From, r.To, "--")
}

// Change is one path that differs between two trees. On the side that lacks the path, the mode and the object id are
// zeros.
type Change struct {
	Path               string
	Status             string // git's letter: A, D, M or T, or U for a conflict in the index
	Mode, Object       string // on the new side
	OldMode, OldObject string
}

// IsSubmodule reports whether the path is a submodule or a nested repository on either side.
func (c Change) IsSubmodule() bool { return c.OldMode == GitlinkMode || c.Mode == GitlinkMode }

// ParseRawDiff parses the output of a diff command that was given -z and --raw. The diff must have no renames.
func ParseRawDiff(records []string) (changes []Change) {
	for pair := range slices.Chunk(records, 2) {
		fields := strings.Fields(pair[0]) // :MODE MODE OBJECT OBJECT STATUS
		if len(pair) != 2 || len(fields) != 5 {
			continue
		}
		changes = append(changes, Change{
			Path:      pair[1],
			Status:    fields[4],
			OldMode:   fields[0][1:],
			Mode:      fields[1],
			OldObject: fields[2],
			Object:    fields[3],
		})
	}
	return changes
}

// Changes returns the paths that differ between two trees or commits. A rename is a deletion and an addition.
func Changes(ctx context.Context, runner Runner, from, to string) ([]Change, error) {
	records, err := runner.Records(ctx, "diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", from, to)
	return ParseRawDiff(records), err
}

// PathsOf returns the set of the changed paths.
func PathsOf(files []Change) map[string]bool {
	paths := map[string]bool{}
	for _, file := range files {
		paths[file.Path] = true
	}
	return paths
}

// ChangedPaths returns the paths that differ between two trees or commits, with both names of a renamed file.
func ChangedPaths(ctx context.Context, runner Runner, from, to string) ([]string, error) {
	return runner.Records(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", from, to, "--")
}

// DigestChange returns a hash of the files that a range changes, and of the lines that it adds and removes. The hash
// stays the same when other changes move those lines. Unlike `git patch-id`, it depends on white space.
func DigestChange(ctx context.Context, runner Runner, c Range) (_ string, err error) {
	if c.From == "" {
		c.From, err = TreeOf(ctx, runner, "")
		if err != nil {
			return "", err
		}
	}
	digest := sha256.New()
	args := c.DiffArgs("--patch", "--unified=0", "--full-index")
	err = runner.Stream(ctx, func(out io.Reader) error { return copyWithoutPositions(digest, out) }, args...)
	return hex.EncodeToString(digest.Sum(nil)), err
}

// copyWithoutPositions copies a patch without the lines that depend on the rest of each file: hunk headers, object
// ids and similarity scores. A binary file has no lines, so its object ids are copied.
func copyWithoutPositions(to io.Writer, patch io.Reader) error {
	in := bufio.NewReader(patch)
	var objects string
	for atLineStart := true; ; {
		piece, err := in.ReadSlice('\n')
		switch line := string(piece); {
		case !atLineStart:
			_, _ = to.Write(piece)
		case strings.HasPrefix(line, "index "):
			objects = line
		case strings.HasPrefix(line, "Binary files "):
			_, _ = io.WriteString(to, objects)
		case !strings.HasPrefix(line, "@@ ") && !strings.HasPrefix(line, "similarity index "):
			_, _ = to.Write(piece)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		atLineStart = err == nil
		if !atLineStart && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}
