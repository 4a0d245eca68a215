package recording

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	segmentSuffix = ".rec"
	// writeTimeout is how long a reader waits for the rest of a record that is being written.
	writeTimeout      = time.Second
	writePollInterval = 10 * time.Millisecond
)

// Dir returns the recording's folder in a session's folder.
func Dir(sessionDir string) string { return filepath.Join(sessionDir, "recording") }

func segmentPath(dir string, number int) string {
	return filepath.Join(dir, fmt.Sprintf("%010d%s", number, segmentSuffix))
}

// listSegments returns the numbers of a recording's segments, oldest first. The first segment
// of a recording has the number 1.
func listSegments(dir string) ([]int, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var numbers []int
	for _, entry := range entries {
		if number, err := strconv.Atoi(strings.TrimSuffix(entry.Name(), segmentSuffix)); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers, nil
}

// segment is one file of a recording, open for reading. It ignores whatever is appended after it was opened.
type segment struct {
	file     *os.File // nil if the file had been dropped, in which case the segment reads as empty
	length   int64
	modified time.Time
	err      error // the error of a failed open or read

	cache       []byte
	cacheOffset int64
}

func openSegment(dir string, number int) *segment {
	file, err := os.Open(segmentPath(dir, number))
	if errors.Is(err, fs.ErrNotExist) {
		return &segment{}
	}
	if err != nil {
		return &segment{err: err}
	}
	info, err := file.Stat()
	if err != nil {
		return &segment{file: file, err: err}
	}
	return &segment{file: file, length: info.Size(), modified: info.ModTime()}
}

// read returns n bytes from an offset, or nil if there are fewer. They are valid until the next read.
func (s *segment) read(offset int64, n int) []byte {
	if offset+int64(n) > s.length {
		return nil
	}
	if offset < s.cacheOffset || offset+int64(n) > s.cacheOffset+int64(len(s.cache)) {
		// The cache starts small and grows with each use, because a seek reads only the start of most segments.
		length := max(n, min(8*cap(s.cache), keyframeInterval))
		s.cache = slices.Grow(s.cache[:0], length)[:length]
		got, err := s.file.ReadAt(s.cache, offset)
		s.cache = s.cache[:got]
		s.cacheOffset = offset
		if got < n {
			if !errors.Is(err, io.EOF) {
				s.err = err
			}
			s.length = offset + int64(got)
			return nil
		}
	}
	return s.cache[offset-s.cacheOffset:][:n]
}

// nextRecord finds the first undamaged record that starts at or after an offset. Its data is valid until the next read.
func (s *segment) nextRecord(offset int64) (_ record, at int64, found bool) {
	for ; ; offset++ {
		header := s.read(offset, headerLength)
		if header == nil {
			return record{}, 0, false
		}
		length := claimedLength(header, offset)
		if length == 0 {
			continue
		}
		if whole := s.read(offset, length); whole != nil {
			if rec, valid := parseRecord(whole); valid {
				return rec, offset, true
			}
		}
	}
}

// nextKeyframe finds the first keyframe that starts at or after an offset.
func (s *segment) nextKeyframe(offset int64) (_ time.Time, at int64, found bool) {
	for {
		rec, at, found := s.nextRecord(offset)
		if !found || rec.isKeyframe() {
			return rec.time, at, found
		}
		offset = at + rec.length()
	}
}

// isBeingWritten reports whether an incomplete record at the end of the segment is still being written.
// It may wait up to writeTimeout for the file to grow.
func (s *segment) isBeingWritten() bool {
	for {
		if info, err := s.file.Stat(); err == nil && info.Size() != s.length {
			return true
		}
		if time.Since(s.modified).Abs() > writeTimeout {
			return false
		}
		time.Sleep(writePollInterval)
	}
}

func (s *segment) close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}
