package store

import (
	"errors"
	"sync"
)

// readers are the connections that only read. The one that was used last is used next,
// so that a quiet core opens few, and finds its statements and pages in that one's caches.
type readers struct {
	turns chan struct{} // has a value for each read under way

	mu   sync.Mutex
	idle []*pipeline
}

// take is for one who has a turn. It gives nil if they must open a connection.
func (r *readers) take() (reader *pipeline) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := len(r.idle) - 1; last >= 0 {
		reader, r.idle = r.idle[last], r.idle[:last]
	}
	return reader
}

// put ends the turn.
func (r *readers) put(reader *pipeline) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if reader != nil {
		r.idle = append(r.idle, reader)
	}
	<-r.turns
}

// close waits for the reads under way, and keeps every turn.
func (r *readers) close() (err error) {
	for range cap(r.turns) {
		r.turns <- struct{}{}
	}
	for _, reader := range r.idle {
		err = errors.Join(err, reader.link.close())
	}
	return err
}
