package recording

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/andon/andon/api"
)

// A full recording gives up a sixteenth at a time, or maxSegment if that is less.
const (
	segmentsPerLimit = 16
	maxSegment       = 4 << 20
)

// Writer appends to a recording. It is for one goroutine.
type Writer struct {
	dir      string
	limit    int64
	segments []segment // the last is the open one, while file is set
	file     *os.File
	size     api.Size
	buffer   []byte
	missed   int // bytes of output that could not be written, and are not yet noted
}

// NewWriter goes on with the recording in dir, keeping it within limit bytes.
func NewWriter(dir string, limit int64) (*Writer, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	segments, err := listSegments(dir)
	return &Writer{dir: dir, limit: limit, segments: segments}, err
}

// Write records output, shown on a terminal of this size. If that fails, as on
// a full disk, the next write that works leaves a marker for the gap.
func (w *Writer) Write(output []byte, size api.Size) error {
	err := w.write(output, size)
	if err != nil {
		w.missed += len(output)
		w.size = api.Size{}
	}
	return err
}

func (w *Writer) write(output []byte, size api.Size) error {
	if w.file == nil || w.open().bytes >= min(w.limit/segmentsPerLimit, maxSegment) {
		if err := w.rotate(); err != nil {
			return err
		}
	}
	now, records := time.Now(), w.buffer[:0]
	if size != w.size {
		records = sizeRecord(now, size).appendTo(records)
	}
	if w.missed > 0 {
		records = record{kindMarker, now, fmt.Appendf(nil, "%d bytes could not be recorded", w.missed)}.appendTo(records)
	}
	if len(output) > 0 {
		records = record{kindOutput, now, output}.appendTo(records)
	}
	w.buffer = records
	if err := w.makeRoom(int64(len(records))); err != nil {
		return err
	}
	if _, err := w.file.WriteAt(records, w.open().bytes); err != nil {
		return errors.Join(err, w.file.Truncate(w.open().bytes))
	}
	w.open().bytes += int64(len(records))
	w.size, w.missed = size, 0
	return nil
}

func (w *Writer) open() *segment { return &w.segments[len(w.segments)-1] }

func (w *Writer) rotate() error {
	if err := w.Close(); err != nil {
		return err
	}
	next := segment{number: 1}
	if len(w.segments) > 0 {
		next.number = w.open().number + 1
	}
	file, err := os.OpenFile(next.path(w.dir), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		w.file, w.segments, w.size = file, append(w.segments, next), api.Size{}
	}
	return err
}

func (w *Writer) makeRoom(needed int64) error {
	for _, s := range w.segments {
		needed += s.bytes
	}
	for needed > w.limit && len(w.segments) > 1 {
		if err := os.Remove(w.segments[0].path(w.dir)); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		needed -= w.segments[0].bytes
		w.segments = w.segments[1:]
	}
	return nil
}

// Close puts the open segment on disk. A later Write starts another.
func (w *Writer) Close() error {
	if w.file == nil {
		return nil
	}
	defer func() { w.file = nil }()
	return errors.Join(w.file.Sync(), w.file.Close())
}
