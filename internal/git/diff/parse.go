package diff

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// ListedFile is a file of the diff, without its patch.
type ListedFile struct {
	api.FileDiff
	exactPath string // the path's bytes; Path is made valid UTF-8 for JSON
	sections  int    // 2 for a change of type, which git prints as a deletion and an addition
}

// readListing parses a file with the output of `git diff-tree -z --raw --numstat`. That output has a raw record for
// each file, and then the line counts of each file in the same order.
func readListing(name string) ([]ListedFile, error) {
	out, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	rest := string(out)
	next := func() (field string) {
		field, rest, _ = strings.Cut(rest, "\x00")
		return field
	}

	var files []ListedFile
	for strings.HasPrefix(rest, ":") {
		record := next() // :MODE MODE OBJECT OBJECT STATUS
		file := ListedFile{FileDiff: api.FileDiff{Change: api.FileModified}, sections: 1}
		switch record[strings.LastIndexByte(record, ' ')+1] {
		case 'A':
			file.Change = api.FileAdded
		case 'D':
			file.Change = api.FileDeleted
		case 'R':
			file.Change = api.FileRenamed
			file.OldPath = strutil.ValidUTF8(next())
		case 'T':
			file.sections = 2
		}
		file.exactPath = next()
		file.Path = strutil.ValidUTF8(file.exactPath)
		files = append(files, file)
	}
	for i := range files {
		file := &files[i]
		counts := strings.SplitN(next(), "\t", 3) // ADDED DELETED PATH, with dashes if binary
		if len(counts) < 3 {
			return nil, fmt.Errorf("git printed no line counts for %q", file.Path)
		}
		file.Binary = counts[0] == "-"
		file.Additions, _ = strconv.Atoi(counts[0])
		file.Deletions, _ = strconv.Atoi(counts[1])
		if file.Change == api.FileRenamed {
			next() // the old path
			next() // the new path
		}
	}
	return files, nil
}

// patchReader splits git's patch output by file. Its memory use is bounded, however long a line is.
type patchReader struct{ in *bufio.Reader }

// sectionStart begins each file's section. No line of content can match it, because those start with +, - or a
// space.
const sectionStart = "diff --git "

func newPatchReader(out io.Reader) patchReader {
	return patchReader{bufio.NewReaderSize(out, 64<<10)}
}

// next reads the sections of one file, and returns at most the first limit bytes. whole reports whether those bytes
// are the file's complete patch.
func (r patchReader) next(sections, limit int) (patch string, whole bool, err error) {
	var kept []byte
	size := 0
	for atLineStart := true; ; {
		if atLineStart {
			start, err := r.in.Peek(len(sectionStart))
			if err != nil && !errors.Is(err, io.EOF) {
				return "", false, err
			}
			if string(start) == sectionStart {
				if sections == 0 {
					break
				}
				sections--
			}
		}
		piece, err := r.in.ReadSlice('\n')
		size += len(piece)
		kept = append(kept, piece[:min(len(piece), limit-len(kept))]...)
		if errors.Is(err, io.EOF) {
			break
		}
		atLineStart = err == nil
		if !atLineStart && !errors.Is(err, bufio.ErrBufferFull) {
			return "", false, err
		}
	}
	if sections > 0 {
		return "", false, fmt.Errorf("read git's patch: %w", io.ErrUnexpectedEOF)
	}
	return strutil.ValidUTF8(string(kept)), size <= limit, nil
}
