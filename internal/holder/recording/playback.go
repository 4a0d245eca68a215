package recording

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/andon/andon/api"
)

const (
	// targetPieceLength is about how much of what follows one answer holds.
	targetPieceLength = 2 * keyframeInterval
	// maxPieceLength bounds an answer even if damage has taken the keyframes, or a clock was set back.
	maxPieceLength = 2 * maxSegment
	cursorFormat   = "%d.%d.%d.%t"
)

var errBadCursor = api.Invalid(api.CodeBadCursor, "that is not a cursor of a recording").WithHint("use one from an earlier answer, or seek to a time")

// Play reads a stretch of the recording in dir. Its cost does not grow with the recording.
func Play(dir string, query api.PlaybackQuery) (_ api.Playback, err error) {
	r, err := newReader(dir)
	if err != nil {
		return api.Playback{}, err
	}
	defer func() { err = errors.Join(err, r.readError(), r.Close()) }()

	var p position
	var dropped bool
	if query.Cursor == "" {
		p, dropped = r.seek(query.At)
	} else if p, dropped, err = r.parseCursor(query.Cursor); err != nil {
		return api.Playback{}, err
	}

	piece := api.Playback{Frames: []api.PlaybackFrame{}}
	var all, following int64
	for rec := range r.records(&p) {
		if dropped {
			piece.Frames, dropped = append(piece.Frames, api.PlaybackFrame{Time: rec.time, Notice: noticeDropped}), false
		}
		past := !rec.time.After(query.At)
		piece.Frames = addFrame(piece.Frames, rec, past)
		all += rec.length()
		if !past {
			following += rec.length()
		}
		piece.More = following >= targetPieceLength || all >= maxPieceLength
		if piece.More {
			break
		}
	}
	piece.Cursor = r.formatCursor(p)
	return piece, nil
}

// addFrame adds what a record shows. Output of the past needs no times of its own, so it is joined.
func addFrame(frames []api.PlaybackFrame, rec record, past bool) []api.PlaybackFrame {
	frame := api.PlaybackFrame{Time: rec.time}
	switch rec.kind {
	case kindRestart:
		frame.Reset, frame.Size, frame.Data = true, new(rec.size()), slices.Clone(rec.drawing())
	case kindSize:
		frame.Size = new(rec.size())
	case kindMarker:
		frame.Notice = string(rec.data)
	case kindOutput:
		if past && len(frames) > 0 {
			last := &frames[len(frames)-1]
			last.Time, last.Data = rec.time, append(last.Data, rec.data...)
			return frames
		}
		frame.Data = slices.Clone(rec.data)
	default:
		return frames
	}
	return append(frames, frame)
}

// seek finds where to start so as to draw a moment, and says if that moment has been dropped.
func (r *Reader) seek(at time.Time) (_ position, dropped bool) {
	index := sort.Search(len(r.segments), func(i int) bool { return r.startsAfter(i, at) }) - 1
	if index < 0 {
		return position{needsKeyframe: true}, r.Truncated
	}
	s := r.segment(index)
	strides := sort.Search(int(s.length/keyframeInterval)+1, func(i int) bool {
		written, _, found := s.nextKeyframe(int64(i) * keyframeInterval)
		return !found || written.After(at)
	})
	// Starting a little earlier than need be leaves some lines to scroll back to.
	_, offset, _ := s.nextKeyframe(int64(max(strides-3, 0)) * keyframeInterval)
	return position{index: index, offset: offset, needsKeyframe: true}, false
}

// startsAfter reports whether the first keyframe from a segment on is later than a moment.
func (r *Reader) startsAfter(index int, at time.Time) bool {
	for ; index < len(r.segments); index++ {
		if written, _, found := r.segment(index).nextKeyframe(0); found {
			return written.After(at)
		}
	}
	return true
}

func (r *Reader) formatCursor(p position) string {
	number := 1
	if p.index < len(r.numbers) {
		number = r.numbers[p.index]
	}
	return fmt.Sprintf(cursorFormat, number, p.offset, p.time.UnixMicro(), p.needsKeyframe)
}

// parseCursor finds a cursor's place or, if that has been dropped, the next that is kept.
func (r *Reader) parseCursor(cursor string) (p position, dropped bool, _ error) {
	var number int
	var microseconds int64
	_, err := fmt.Sscanf(cursor, cursorFormat, &number, &p.offset, &microseconds, &p.needsKeyframe)
	p.time = time.UnixMicro(microseconds)
	if err != nil || p.offset < 0 || p.offset > 2*maxPieceLength || p.time.Year() < 0 || p.time.Year() > 9000 {
		return p, false, errBadCursor
	}
	var kept bool
	p.index, kept = slices.BinarySearch(r.numbers, number)
	if !kept {
		p.offset, p.needsKeyframe = 0, true
	}
	return p, !kept, nil
}
