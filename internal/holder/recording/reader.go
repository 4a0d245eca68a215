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
	r, err := list(dir)
	if err != nil {
		return nil, err
	}
	for i := range r.segments {
		r.Truncated = r.segment(i).file == nil || r.Truncated
	}
	if err := r.failure(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func list(dir string) (*Reader, error) {
	numbers, err := listSegments(dir)
	return &Reader{Truncated: len(numbers) > 0 && numbers[0] > 1, dir: dir, numbers: numbers, segments: make([]*segment, len(numbers))}, err
}

func (r *Reader) segment(i int) *segment {
	if r.segments[i] == nil {
		r.segments[i] = openSegment(r.dir, r.numbers[i])
	}
	return r.segments[i]
}

func (r *Reader) failure() error {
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

// place is where a reader goes on from.
type place struct {
	index  int // among the segments
	offset int64
	time   time.Time // of the last record
	// adrift says that something is missing, so the screen is unsure until the next keyframe.
	adrift bool
}

// records reads on from a place, and moves it past each record that it gives.
// A marker stands for whatever can't be read. The first keyframe after that,
// or after a start adrift, comes as a restart. The data is only good until the next.
func (r *Reader) records(p *place) iter.Seq[record] {
	return func(yield func(record) bool) {
		for p.index < len(r.segments) {
			rec, found := r.step(p)
			if !found {
				if !r.leaveSegment(p) {
					return
				}
				if p.index > 0 && r.numbers[p.index] > r.numbers[p.index-1]+1 && !yield(p.lose(noticeDamaged)) {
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

// step reads what comes next in the place's own segment.
func (r *Reader) step(p *place) (_ record, found bool) {
	s := r.segment(p.index)
	rec, at, found := s.next(p.offset)
	switch {
	case !found:
		if p.offset >= s.bytes || p.index == len(r.segments)-1 && s.isBeingWritten() {
			return rec, false
		}
		p.offset = s.bytes
		if p.time.IsZero() {
			p.time = s.written
		}
		return p.lose(noticeCut), true
	case at > p.offset:
		p.offset, p.time = at, rec.time
		return p.lose(noticeDamaged), true
	}
	p.offset, p.time = at+rec.length(), rec.time
	if rec.isKeyframe() && p.adrift {
		rec.kind, p.adrift = kindRestart, false
	}
	return rec, true
}

// leaveSegment goes on to the next segment, unless this is the last.
func (r *Reader) leaveSegment(p *place) bool {
	if p.index == len(r.segments)-1 {
		return false
	}
	s := r.segment(p.index)
	s.window = nil
	p.index, p.offset, p.adrift = p.index+1, 0, p.adrift || s.bytes == 0
	return true
}

func (p *place) lose(why string) record {
	p.adrift = true
	return record{kindMarker, p.time, []byte(why)}
}

// WriteRaw writes the output alone.
func (r *Reader) WriteRaw(w io.Writer) error {
	for rec := range r.records(&place{}) {
		if rec.kind != kindOutput {
			continue
		}
		if _, err := w.Write(rec.data); err != nil {
			return err
		}
	}
	return r.failure()
}

// Tail gives about the last limit bytes of output, from the start of a record,
// and the last size. Played, it comes close to the last screen.
func (r *Reader) Tail(limit int) (api.Screen, error) {
	screen := api.Screen{Data: []byte{}, Size: api.Size{Cols: api.DefaultCols, Rows: api.DefaultRows}}
	var kept []int // the lengths of the records in screen.Data
	for rec := range r.records(&place{index: max(len(r.segments)-2, 0)}) {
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
	return screen, r.failure()
}
