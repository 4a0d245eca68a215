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

// listedFile is a file of the diff, as yet without its patch.
type listedFile struct {
	api.FileDiff
	exactPath string // Path may differ: JSON can carry only UTF-8
	sections  int    // git prints a file that became a link as a deletion and an addition
}

// readListing parses `git diff-tree -z --raw --numstat`: every file's raw record,
// and then in the same order every file's counts.
func readListing(name string) ([]listedFile, error) {
	out, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	rest := string(out)
	next := func() (field string) {
		field, rest, _ = strings.Cut(rest, "\x00")
		return field
	}

	var files []listedFile
	for strings.HasPrefix(rest, ":") {
		record := next() // :MODE MODE OBJECT OBJECT STATUS
		file := listedFile{FileDiff: api.FileDiff{Change: api.FileModified}, sections: 1}
		switch record[strings.LastIndexByte(record, ' ')+1] {
		case 'A':
			file.Change = api.FileAdded
		case 'D':
			file.Change = api.FileDeleted
		case 'R':
			file.Change, file.OldPath = api.FileRenamed, strutil.ValidUTF8(next())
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
			return nil, fmt.Errorf("git gave no line counts for %q", file.Path)
		}
		file.Binary = counts[0] == "-"
		file.Additions, _ = strconv.Atoi(counts[0])
		file.Deletions, _ = strconv.Atoi(counts[1])
		if file.Change == api.FileRenamed {
			_, _ = next(), next()
		}
	}
	return files, nil
}

// patchReader cuts git's patch output into files, in fixed memory however long a line is.
type patchReader struct{ in *bufio.Reader }

// No line of content can start like this: each has a +, a - or a space in front.
const sectionStart = "diff --git "

func newPatchReader(out io.Reader) patchReader {
	return patchReader{bufio.NewReaderSize(out, 64<<10)}
}

// next reads one file's sections, and gives at most their first limit bytes.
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
