package recording

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/recording/screen"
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
	segments []segmentSize // the last is the open one, while file is set
	file     *os.File
	buffer   []byte

	screen         screen.Screen
	size           api.Size  // the last that was recorded; none at the start, and after a gap
	lastTime       time.Time // of the last record
	nextKeyframeAt int64     // the offset from which the next keyframe is written
	unrecorded     int       // bytes of output that could not be written, and are not yet noted
}

// segmentSize is a segment's share of the limit.
type segmentSize struct {
	number int
	bytes  int64
}

// NewWriter goes on with the recording in dir, keeping it within limit bytes.
func NewWriter(dir string, limit int64) (*Writer, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	w := &Writer{dir: dir, limit: limit}
	numbers, err := listSegments(dir)
	for _, number := range numbers {
		if info, err := os.Stat(segmentPath(dir, number)); err == nil {
			w.segments = append(w.segments, segmentSize{number, info.Size()})
		}
	}
	return w, err
}

// Write records output, shown on a terminal of this size. If that fails, as on
// a full disk, the next write that works leaves a marker for the gap.
func (w *Writer) Write(output []byte, size api.Size) error {
	return w.WriteAt(time.Now(), output, size)
}

// WriteAt is Write for output of a given time.
func (w *Writer) WriteAt(at time.Time, output []byte, size api.Size) error {
	err := w.TryWriteAt(at, output, size)
	if err != nil {
		w.screen.Feed(output)
		w.unrecorded += len(output)
		w.size = api.Size{}
	}
	return err
}

// TryWriteAt is WriteAt for a caller who will pass the same output again after a failure, so that leaves no gap.
func (w *Writer) TryWriteAt(at time.Time, output []byte, size api.Size) error {
	// Seeking needs times that only go on, and a clock can be set back.
	at = at.Round(0)
	if at.After(w.lastTime) {
		w.lastTime = at
	}
	if size.Cols < 1 || size.Rows < 1 {
		size = api.Size{Cols: api.DefaultCols, Rows: api.DefaultRows}
	}
	w.screen.Resize(size.Cols, size.Rows)
	if err := w.write(output, size); err != nil {
		w.nextKeyframeAt = 0
		return err
	}
	w.screen.Feed(output)
	return nil
}

func (w *Writer) segmentLimit() int64 { return min(w.limit/segmentsPerLimit, maxSegment) }

func (w *Writer) write(output []byte, size api.Size) error {
	if w.file == nil || w.current().bytes >= w.segmentLimit() {
		if err := w.rotate(); err != nil {
			return err
		}
	}
	offset, records := w.current().bytes, w.buffer[:0]
	add := func(kind byte, data []byte) { records = record{kind, w.lastTime, data}.appendTo(records, offset) }
	fresh := w.size == api.Size{}
	if size != w.size && !fresh {
		add(kindSize, encodeSize(size))
	}
	if offset >= w.nextKeyframeAt {
		kind := byte(kindKeyframe)
		if fresh {
			kind = kindRestart
		}
		add(kind, w.screen.Draw(encodeSize(size), int(min(w.segmentLimit()/2, maxRecord/2))))
		// However large the screen, keyframes take no more than a fifth of a segment's rest.
		w.nextKeyframeAt = offset + int64(max(keyframeInterval, 5*len(records)))
	}
	if w.unrecorded > 0 {
		add(kindMarker, fmt.Appendf(nil, "%d bytes could not be recorded", w.unrecorded))
	}
	if len(output) > 0 {
		add(kindOutput, output)
	}
	w.buffer = records
	if err := w.makeRoom(int64(len(records))); err != nil {
		return err
	}
	if _, err := w.file.WriteAt(records, offset); err != nil {
		return errors.Join(err, w.file.Truncate(offset))
	}
	w.current().bytes += int64(len(records))
	w.size, w.unrecorded = size, 0
	return nil
}

func (w *Writer) current() *segmentSize { return &w.segments[len(w.segments)-1] }

func (w *Writer) rotate() error {
	if err := w.Close(); err != nil {
		return err
	}
	next := segmentSize{number: 1}
	if len(w.segments) > 0 {
		next.number = w.current().number + 1
	}
	file, err := os.OpenFile(segmentPath(w.dir, next.number), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		w.file, w.segments, w.nextKeyframeAt = file, append(w.segments, next), 0
	}
	return err
}

func (w *Writer) makeRoom(needed int64) error {
	for _, p := range w.segments {
		needed += p.bytes
	}
	for needed > w.limit && len(w.segments) > 1 {
		if err := os.Remove(segmentPath(w.dir, w.segments[0].number)); err != nil && !errors.Is(err, os.ErrNotExist) {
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
