package server

import (
	"bytes"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core"
)

// batchSize is about how many bytes of events are written at once. One event can be larger.
const batchSize = 128 << 10

// logFollower sends the log from a cursor, and then each new event. It reads only as much as it is about to write.
type logFollower struct {
	core     *core.Core
	stream   *eventStream
	query    api.EventQuery // its cursor is after what was sent, and its limit adapts to the size of the events
	reserved int
}

type batch struct {
	text   bytes.Buffer
	cursor string
	more   bool
}

// run returns when the stream has ended.
func (f *logFollower) run() {
	ctx := f.stream.ctx
	appended, stop := f.core.Query.Follow(ctx, f.query)
	defer stop()
	f.query.Limit = 1
	for ctx.Err() == nil {
		more, err := f.sendBatch()
		if err != nil {
			return
		}
		if !more {
			select {
			case <-appended:
			case <-ctx.Done():
			}
		}
	}
}

func (f *logFollower) sendBatch() (more bool, _ error) {
	b, missing, err := f.readBatch()
	if err != nil {
		return false, err
	}
	if missing > 0 {
		// It holds nothing while it waits for room, and then reads the events again.
		f.release()
		if f.stream.reserve(missing, stallLimit) {
			f.reserved = missing
		}
		return true, nil
	}
	defer f.release()
	f.query.Cursor = b.cursor
	if b.text.Len() == 0 {
		return b.more, nil
	}
	return b.more, f.stream.write(b.text.Bytes())
}

func (f *logFollower) release() {
	if f.reserved > 0 {
		f.stream.release(f.reserved)
		f.reserved = 0
	}
}

// readBatch returns the next events, or else the size that it found no room for.
func (f *logFollower) readBatch() (b batch, missing int, _ error) {
	lane := &f.stream.exchange.limits.followers
	if err := lane.enter(f.stream.ctx); err != nil {
		return b, 0, err
	}
	defer lane.leave()
	page, err := f.core.Query.Events(f.stream.ctx, f.query)
	if err != nil {
		return b, 0, err
	}
	b.cursor, b.more = page.Cursor, page.More
	for i, event := range page.Events {
		if err := (message{id: event.Cursor, name: event.Type, data: event}).encode(&b.text); err != nil {
			return b, 0, err
		}
		if b.text.Len() >= batchSize {
			b.cursor, b.more, f.query.Limit = event.Cursor, true, i+1
			break
		}
	}
	if page.More && b.text.Len() < batchSize/2 {
		f.query.Limit = min(4*f.query.Limit, api.MaxPage)
	}

	size := b.text.Cap()
	if size > smallSize && size > f.reserved {
		if !f.stream.reserve(size-f.reserved, 0) {
			return batch{}, size, nil
		}
		f.reserved = size
	}
	return b, 0, nil
}
