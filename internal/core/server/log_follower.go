package server

import (
	"bytes"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core"
	"github.com/andon/andon/internal/core/server/limits"
)

const (
	// batchSize is about how many bytes of events are written at once. A single event can be larger.
	batchSize = 128 << 10
	// limitGrowth is how fast the number of events in a read grows while the batches are small.
	limitGrowth = 4
)

// logFollower streams the event log from a cursor, and then each new event.
// It reads only as much as it is about to write, so a slow client holds one batch at most.
type logFollower struct {
	core   *core.Core
	stream *eventStream
	// query.Cursor is the cursor of the last event sent. query.Limit adapts to the size of the events.
	query    api.EventQuery
	reserved int // the bytes reserved for the current batch
}

// batch is a run of encoded events.
type batch struct {
	text   bytes.Buffer
	cursor string // where the next batch starts
	more   bool   // the log has more events already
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

// sendBatch sends the next events, if there are any. It reports whether it should be called again at once.
func (f *logFollower) sendBatch() (more bool, _ error) {
	b, needed, err := f.readBatch()
	if err != nil {
		return false, err
	}
	if needed > 0 {
		// Hold no memory while waiting for room. The next call reads the events again.
		f.release()
		if f.stream.out.Reserve(needed, limits.StallTimeout) {
			f.reserved = needed
		}
		return true, nil
	}
	defer f.release()
	f.query.Cursor = b.cursor
	if b.text.Len() == 0 {
		return b.more, nil
	}
	return b.more, f.stream.out.Send(b.text.Bytes())
}

func (f *logFollower) release() {
	if f.reserved > 0 {
		f.stream.out.Release(f.reserved)
		f.reserved = 0
	}
}

// readBatch reads and encodes the next events, and reserves their memory.
// If there is no room for them, it discards them and returns how many bytes they needed.
func (f *logFollower) readBatch() (b batch, needed int, _ error) {
	if err := f.stream.out.BeginLogRead(); err != nil {
		return b, 0, err
	}
	defer f.stream.out.EndLogRead()
	page, err := f.core.Query.Events(f.stream.ctx, f.query)
	if err != nil {
		return b, 0, err
	}
	b.cursor = page.Cursor
	b.more = page.More
	for i, event := range page.Events {
		message := sseMessage{id: event.Cursor, name: event.Type, data: event}
		if err := message.encode(&b.text); err != nil {
			return b, 0, err
		}
		if b.text.Len() >= batchSize {
			b.cursor = event.Cursor
			b.more = true
			f.query.Limit = i + 1
			break
		}
	}
	if page.More && b.text.Len() < batchSize/2 {
		f.query.Limit = min(limitGrowth*f.query.Limit, api.MaxPage)
	}

	size := b.text.Cap()
	if size > limits.SmallSize && size > f.reserved {
		if !f.stream.out.Reserve(size-f.reserved, 0) {
			return batch{}, size, nil
		}
		f.reserved = size
	}
	return b, 0, nil
}
