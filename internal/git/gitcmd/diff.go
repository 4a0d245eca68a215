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

// DigestChange identifies a change by its files and its added and removed lines. It stays
// the same when other changes move those lines. Unlike `git patch-id`, it counts white space.
func DigestChange(ctx context.Context, runner Runner, c Range) (_ string, err error) {
	if c.From == "" {
		c.From, err = TreeOf(ctx, runner, "")
		if err != nil {
			return "", err
		}
	}
	digest := sha256.New()
	err = runner.Stream(ctx, func(out io.Reader) error { return copyWithoutPositions(digest, out) }, c.DiffArgs("--patch", "--unified=0", "--full-index")...)
	return hex.EncodeToString(digest.Sum(nil)), err
}

// copyWithoutPositions copies a patch without the lines that depend on the rest of each file.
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

// Change is what one path must become.
type Change struct {
	Path         string
	Mode, Object string
	Status       string // A, D, M or T
	Submodule    bool   // on either side
}

func Changes(ctx context.Context, runner Runner, from, to string) (all []Change, err error) {
	records, err := runner.Records(ctx, "diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", from, to)
	for pair := range slices.Chunk(records, 2) {
		if fields := strings.Fields(pair[0]); len(pair) == 2 && len(fields) == 5 { // :MODE MODE OBJECT OBJECT LETTER
			all = append(all, Change{
				Path: pair[1], Mode: fields[1], Object: fields[3], Status: fields[4],
				Submodule: fields[0][1:] == GitlinkMode || fields[1] == GitlinkMode,
			})
		}
	}
	return all, err
}

func PathsOf(files []Change) map[string]bool {
	paths := map[string]bool{}
	for _, file := range files {
		paths[file.Path] = true
	}
	return paths
}

// renameLimit bounds rename detection. With more candidates than this, only unedited files are seen as renamed.
const renameLimit = "1000"

// Range is the two ends of a diff.
type Range struct{ From, To string }

// DiffArgs uses plumbing, which reads few of the user's settings, and overrides those few.
func (c Range) DiffArgs(format ...string) []string {
	args := append([]string{
		"diff-tree", "-r", "--find-renames", "-l" + renameLimit, "--diff-algorithm=myers", "--indent-heuristic",
		"--no-ext-diff", "--no-textconv", "--ignore-submodules=none",
	}, format...)
	return append(args, c.From, c.To, "--")
}

// ChangedPaths lists both names of a renamed file.
func ChangedPaths(ctx context.Context, runner Runner, from, to string) ([]string, error) {
	return runner.Records(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", from, to, "--")
}
