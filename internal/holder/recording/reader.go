package recording

import (
	"errors"
	"io"
	"iter"
	"time"

	"github.com/andon/andon/api"
)

// The notices that take the place of missing output.
const (
	noticeDropped = "earlier output was dropped"
	noticeDamaged = "part of the recording is damaged, and was skipped"
	noticeCut     = "the recording was cut short here"
)

// Reader reads a recording as it was when it was opened.
type Reader struct {
	// Truncated is true if the start of the recording was dropped.
	Truncated bool

	dir      string
	numbers  []int
	segments []*segment // each is nil until it is needed
}

// Open opens the recording in dir. A recording that was never written is empty.
// Open keeps all the segments open, so the Reader misses nothing if the Writer drops some later.
func Open(dir string) (*Reader, error) {
	r, err := newReader(dir)
	if err != nil {
		return nil, err
	}
	for i := range r.segments {
		if s := r.segment(i); s.file == nil {
			r.Truncated = true // The segment was dropped after it was listed.
		}
	}
	if err := r.readError(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// newReader lists the segments, but opens none of them.
func newReader(dir string) (*Reader, error) {
	numbers, err := listSegments(dir)
	return &Reader{
		Truncated: len(numbers) > 0 && numbers[0] > 1,
		dir:       dir,
		numbers:   numbers,
		segments:  make([]*segment, len(numbers)),
	}, err
}

// segment returns the segment at an index, and opens it if needed.
func (r *Reader) segment(i int) *segment {
	if r.segments[i] == nil {
		r.segments[i] = openSegment(r.dir, r.numbers[i])
	}
	return r.segments[i]
}

func (r *Reader) readError() error {
	for _, s := range r.segments {
		if s != nil && s.err != nil {
			return s.err
		}
	}
	return nil
}

// Close closes the segments.
func (r *Reader) Close() (err error) {
	for _, s := range r.segments {
		if s != nil {
			err = errors.Join(err, s.close())
		}
	}
	return err
}

// position is the point in a recording where reading continues.
type position struct {
	index  int // in Reader.segments
	offset int64
	time   time.Time // of the last record
	// needsKeyframe is true if earlier output is missing, so that the screen is unknown until the next keyframe.
	needsKeyframe bool
}

// records returns the records from a position on, and moves the position past each one.
// A marker record takes the place of whatever can't be read. If the position needs a keyframe, the next keyframe is
// returned with the kind kindRestart. Each record's data is valid only until the next record.
func (r *Reader) records(p *position) iter.Seq[record] {
	return func(yield func(record) bool) {
		for p.index < len(r.segments) {
			rec, found := r.nextInSegment(p)
			if !found {
				if !r.nextSegment(p) {
					return
				}
				if r.numbers[p.index] <= r.numbers[p.index-1]+1 {
					continue
				}
				rec = p.markGap(noticeDamaged) // A whole segment is missing.
			}
			if !yield(rec) {
				return
			}
		}
	}
}

// nextInSegment returns the next record, or a marker for damage, without leaving the position's segment.
func (r *Reader) nextInSegment(p *position) (_ record, found bool) {
	s := r.segment(p.index)
	rec, at, found := s.nextRecord(p.offset)
	switch {
	case !found:
		if p.offset >= s.length || p.index == len(r.segments)-1 && s.isBeingWritten() {
			return rec, false
		}
		p.offset = s.length
		if p.time.IsZero() {
			p.time = s.modified
		}
		return p.markGap(noticeCut), true
	case at > p.offset:
		p.offset = at
		p.time = rec.time
		return p.markGap(noticeDamaged), true
	}
	p.offset = at + rec.length()
	p.time = rec.time
	if rec.isKeyframe() && p.needsKeyframe {
		rec.kind = kindRestart
		p.needsKeyframe = false
	}
	return rec, true
}

// nextSegment moves the position to the start of the next segment. It returns false if there is none.
func (r *Reader) nextSegment(p *position) bool {
	if p.index == len(r.segments)-1 {
		return false
	}
	s := r.segment(p.index)
	s.cache = nil
	p.index++
	p.offset = 0
	if s.length == 0 {
		p.needsKeyframe = true
	}
	return true
}

// markGap notes that output is missing here, and returns a marker record with the notice.
func (p *position) markGap(notice string) record {
	p.needsKeyframe = true
	return record{kind: kindMarker, time: p.time, data: []byte(notice)}
}

// WriteRaw writes the terminal's output exactly as it was printed, without times or sizes.
func (r *Reader) WriteRaw(w io.Writer) error {
	for rec := range r.records(&position{}) {
		if rec.kind != kindOutput {
			continue
		}
		if _, err := w.Write(rec.data); err != nil {
			return err
		}
	}
	return r.readError()
}

// Tail returns roughly the last limit bytes of output, starting at a record, and the last size.
// Playing that output gives an approximation of the last screen.
func (r *Reader) Tail(limit int) (api.Screen, error) {
	screen := api.Screen{Data: []byte{}, Size: api.Size{Cols: api.DefaultCols, Rows: api.DefaultRows}}
	var kept []int // the lengths of the records in screen.Data
	for rec := range r.records(&position{index: max(len(r.segments)-2, 0)}) {
		switch {
		case rec.hasSize():
			screen.Size = rec.size()
		case rec.kind == kindOutput:
			screen.Data = append(screen.Data, rec.data...)
			kept = append(kept, len(rec.data))
			for len(screen.Data)-kept[0] >= limit {
				screen.Data = screen.Data[kept[0]:]
				kept = kept[1:]
			}
		}
	}
	return screen, r.readError()
}
