package recording

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/recording/screen"
)

// A segment is a sixteenth of the recording's limit, or maxSegment bytes if that is less.
// A full recording drops one segment at a time.
const (
	segmentsPerLimit = 16
	maxSegment       = 4 << 20
)

// Writer appends to a recording. It is not safe for concurrent use.
type Writer struct {
	dir      string
	limit    int64
	segments []segmentSize // oldest first; the last one is open if file is set
	file     *os.File
	buffer   []byte

	screen         screen.Screen
	size           api.Size  // the last recorded size; zero at the start and after a gap
	lastTime       time.Time // of the last record
	nextKeyframeAt int64     // the offset at or after which the next keyframe is written
	unrecorded     int       // bytes of output that could not be written, and that no marker mentions yet
}

// segmentSize is how much of the recording's limit a segment uses.
type segmentSize struct {
	number int
	bytes  int64
}

// NewWriter starts or continues the recording in dir, and keeps it within limit bytes.
func NewWriter(dir string, limit int64) (*Writer, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	w := &Writer{dir: dir, limit: limit}
	numbers, err := listSegments(dir)
	for _, number := range numbers {
		if info, err := os.Stat(segmentPath(dir, number)); err == nil {
			w.segments = append(w.segments, segmentSize{number: number, bytes: info.Size()})
		}
	}
	return w, err
}

// Write records output that was shown on a terminal of this size. If it fails, as on
// a full disk, the next successful write adds a marker for the gap.
func (w *Writer) Write(output []byte, size api.Size) error {
	return w.WriteAt(time.Now(), output, size)
}

// WriteAt is like Write, for output that was printed at the given time.
func (w *Writer) WriteAt(at time.Time, output []byte, size api.Size) error {
	err := w.TryWriteAt(at, output, size)
	if err != nil {
		w.screen.Feed(output)
		w.unrecorded += len(output)
		w.size = api.Size{}
	}
	return err
}

// TryWriteAt is like WriteAt, but a failure leaves no gap. The caller must pass the same output again.
func (w *Writer) TryWriteAt(at time.Time, output []byte, size api.Size) error {
	// Seeking needs times that never decrease, even if the system clock is set back.
	// Round(0) drops the monotonic reading, so the comparison uses the same clock as the stored times.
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
	offset := w.current().bytes
	records := w.buffer[:0]
	add := func(kind byte, data []byte) {
		records = record{kind: kind, time: w.lastTime, data: data}.appendTo(records, offset)
	}
	restarting := w.size == api.Size{}
	if size != w.size && !restarting {
		add(kindSize, encodeSize(size))
	}
	if offset >= w.nextKeyframeAt {
		kind := byte(kindKeyframe)
		if restarting {
			kind = kindRestart
		}
		budget := int(min(w.segmentLimit()/2, maxRecord/2))
		add(kind, w.screen.Draw(encodeSize(size), budget))
		// Space the keyframes out, so that they take at most a fifth of the recording however large the screen is.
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
	w.size = size
	w.unrecorded = 0
	return nil
}

func (w *Writer) current() *segmentSize { return &w.segments[len(w.segments)-1] }

// rotate closes the current segment, and starts the next one.
func (w *Writer) rotate() error {
	if err := w.Close(); err != nil {
		return err
	}
	next := segmentSize{number: 1}
	if len(w.segments) > 0 {
		next.number = w.current().number + 1
	}
	file, err := os.OpenFile(segmentPath(w.dir, next.number), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	w.file = file
	w.segments = append(w.segments, next)
	w.nextKeyframeAt = 0
	return nil
}

// makeRoom drops the oldest segments until the needed bytes fit within the limit.
func (w *Writer) makeRoom(needed int64) error {
	for _, s := range w.segments {
		needed += s.bytes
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

// Close syncs and closes the current segment. A later Write starts a new one.
func (w *Writer) Close() error {
	if w.file == nil {
		return nil
	}
	err := errors.Join(w.file.Sync(), w.file.Close())
	w.file = nil
	return err
}
