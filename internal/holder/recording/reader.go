package recording

import (
	"errors"
	"io"
	"iter"
	"time"

	"github.com/andon/andon/api"
)

// What a reader says of the parts that it can't give.
const (
	noticeDropped = "earlier output was dropped"
	noticeDamaged = "part of the recording is damaged, and was skipped"
	noticeCut     = "the recording was cut short here"
)

// Reader is a recording as it stood when it was opened.
type Reader struct {
	// Truncated says that the start was dropped.
	Truncated bool

	dir      string
	numbers  []int
	segments []*segment // each is nil until it is needed
}

// Open opens the recording in dir. One that was never written is empty. It holds
// the segments open, so a writer that drops them meanwhile leaves no hole.
func Open(dir string) (*Reader, error) {
	r, err := newReader(dir)
	if err != nil {
		return nil, err
	}
	for i := range r.segments {
		r.Truncated = r.segment(i).file == nil || r.Truncated
	}
	if err := r.readError(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func newReader(dir string) (*Reader, error) {
	numbers, err := listSegments(dir)
	return &Reader{Truncated: len(numbers) > 0 && numbers[0] > 1, dir: dir, numbers: numbers, segments: make([]*segment, len(numbers))}, err
}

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

// position is where a reader goes on from.
type position struct {
	index  int // among the segments
	offset int64
	time   time.Time // of the last record
	// needsKeyframe says that something is missing, so the screen is unsure until the next keyframe.
	needsKeyframe bool
}

// records reads on from a place, and moves it past each record that it gives.
// A marker stands for whatever can't be read. The first keyframe after that,
// or after a start adrift, comes as a restart. The data is only good until the next.
func (r *Reader) records(p *position) iter.Seq[record] {
	return func(yield func(record) bool) {
		for p.index < len(r.segments) {
			rec, found := r.nextInSegment(p)
			if !found {
				if !r.nextSegment(p) {
					return
				}
				if p.index > 0 && r.numbers[p.index] > r.numbers[p.index-1]+1 && !yield(p.markGap(noticeDamaged)) {
					return
				}
				continue
			}
			if !yield(rec) {
				return
			}
		}
	}
}

// nextInSegment reads what comes next in the place's own segment.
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
		p.offset, p.time = at, rec.time
		return p.markGap(noticeDamaged), true
	}
	p.offset, p.time = at+rec.length(), rec.time
	if rec.isKeyframe() && p.needsKeyframe {
		rec.kind, p.needsKeyframe = kindRestart, false
	}
	return rec, true
}

// nextSegment goes on to the next segment, unless this is the last.
func (r *Reader) nextSegment(p *position) bool {
	if p.index == len(r.segments)-1 {
		return false
	}
	s := r.segment(p.index)
	s.cache = nil
	p.index, p.offset, p.needsKeyframe = p.index+1, 0, p.needsKeyframe || s.length == 0
	return true
}

func (p *position) markGap(why string) record {
	p.needsKeyframe = true
	return record{kindMarker, p.time, []byte(why)}
}

// WriteRaw writes the output alone.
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

// Tail gives about the last limit bytes of output, from the start of a record,
// and the last size. Played, it comes close to the last screen.
func (r *Reader) Tail(limit int) (api.Screen, error) {
	screen := api.Screen{Data: []byte{}, Size: api.Size{Cols: api.DefaultCols, Rows: api.DefaultRows}}
	var kept []int // the lengths of the records in screen.Data
	for rec := range r.records(&position{index: max(len(r.segments)-2, 0)}) {
		switch {
		case rec.hasSize():
			screen.Size = rec.size()
		case rec.kind == kindOutput:
			screen.Data, kept = append(screen.Data, rec.data...), append(kept, len(rec.data))
			for len(screen.Data)-kept[0] >= limit {
				screen.Data, kept = screen.Data[kept[0]:], kept[1:]
			}
		}
	}
	return screen, r.readError()
}
