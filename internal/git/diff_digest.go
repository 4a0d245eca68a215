package git

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"strings"
)

// digestChange identifies a change by its files and its added and removed lines. It stays
// the same when other changes move those lines. Unlike `git patch-id`, it counts white space.
func digestChange(ctx context.Context, git runner, c comparison) (_ string, err error) {
	if c.from == "" {
		c.from, err = treeOf(ctx, git, "")
		if err != nil {
			return "", err
		}
	}
	digest := sha256.New()
	err = git.stream(ctx, func(out io.Reader) error { return copyWithoutPositions(digest, out) }, c.args("--patch", "--unified=0", "--full-index")...)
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
