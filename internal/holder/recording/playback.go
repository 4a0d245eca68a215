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
	// targetPieceLength is roughly how many bytes one call of Play returns, not counting those
	// from before the requested time.
	targetPieceLength = 2 * keyframeInterval
	// maxPieceLength limits the result of Play even if keyframes were lost to damage, or the clock was set back.
	maxPieceLength = 2 * maxSegment
	// cursorFormat holds a segment's number, and the fields offset, time and needsKeyframe of a position.
	cursorFormat = "%d.%d.%d.%t"
)

var errBadCursor = api.Invalid(api.CodeBadCursor, "that is not a cursor of a recording").
	WithHint("use one from an earlier answer, or seek to a time")

// Play returns the piece of the recording in dir that starts at the query's time or cursor.
// The cost of a call does not grow with the length of the recording.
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
	} else {
		p, dropped, err = r.parseCursor(query.Cursor)
		if err != nil {
			return api.Playback{}, err
		}
	}

	piece := api.Playback{Frames: []api.PlaybackFrame{}}
	var totalLength, futureLength int64
	for rec := range r.records(&p) {
		if dropped {
			piece.Frames = append(piece.Frames, api.PlaybackFrame{Time: rec.time, Notice: noticeDropped})
			dropped = false
		}
		past := !rec.time.After(query.At)
		piece.Frames = addFrame(piece.Frames, rec, past)
		totalLength += rec.length()
		if !past {
			futureLength += rec.length()
		}
		piece.More = futureLength >= targetPieceLength || totalLength >= maxPieceLength
		if piece.More {
			break
		}
	}
	piece.Cursor = r.formatCursor(p)
	return piece, nil
}

// addFrame appends the frame for a record. past means that the record is from before the requested time.
// Such output is shown all at once, so it is merged into the previous frame.
func addFrame(frames []api.PlaybackFrame, rec record, past bool) []api.PlaybackFrame {
	frame := api.PlaybackFrame{Time: rec.time}
	switch rec.kind {
	case kindRestart:
		frame.Reset = true
		frame.Size = new(rec.size())
		frame.Data = slices.Clone(rec.drawing())
	case kindSize:
		frame.Size = new(rec.size())
	case kindMarker:
		frame.Notice = string(rec.data)
	case kindOutput:
		if past && len(frames) > 0 {
			last := &frames[len(frames)-1]
			last.Time = rec.time
			last.Data = append(last.Data, rec.data...)
			return frames
		}
		frame.Data = slices.Clone(rec.data)
	default:
		return frames
	}
	return append(frames, frame)
}

// seek returns the position from which to play in order to draw the screen at a time.
// It also reports whether that part of the recording has been dropped.
func (r *Reader) seek(at time.Time) (_ position, dropped bool) {
	index := sort.Search(len(r.segments), func(i int) bool { return r.startsAfter(i, at) }) - 1
	if index < 0 {
		return position{needsKeyframe: true}, r.Truncated
	}
	s := r.segment(index)
	intervals := sort.Search(int(s.length/keyframeInterval)+1, func(i int) bool {
		written, _, found := s.nextKeyframe(int64(i) * keyframeInterval)
		return !found || written.After(at)
	})
	// Starting a little earlier than necessary gives the user some lines to scroll back to.
	_, offset, _ := s.nextKeyframe(int64(max(intervals-3, 0)) * keyframeInterval)
	return position{index: index, offset: offset, needsKeyframe: true}, false
}

// startsAfter reports whether the first keyframe in or after a segment is later than a time.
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

// parseCursor returns a cursor's position. If its segment has been dropped, it returns the start
// of the next segment that exists.
func (r *Reader) parseCursor(cursor string) (p position, dropped bool, _ error) {
	var number int
	var microseconds int64
	_, err := fmt.Sscanf(cursor, cursorFormat, &number, &p.offset, &microseconds, &p.needsKeyframe)
	p.time = time.UnixMicro(microseconds)
	const maxYear = 9000 // JSON can't encode a time with a five-digit year.
	offsetInRange := p.offset >= 0 && p.offset <= 2*maxPieceLength
	timeInRange := p.time.Year() >= 0 && p.time.Year() <= maxYear
	if err != nil || !offsetInRange || !timeInRange {
		return p, false, errBadCursor
	}
	var kept bool
	p.index, kept = slices.BinarySearch(r.numbers, number)
	if !kept {
		p.offset = 0
		p.needsKeyframe = true
	}
	return p, !kept, nil
}
