package store

import (
	"errors"
	"sync"
)

// readerPool holds the read-only connections. It reuses the most recently used one first, so that a quiet core
// opens few connections and their caches stay warm.
type readerPool struct {
	slots chan struct{} // a semaphore, with one value for each read in progress

	mu   sync.Mutex
	idle []*pipeline
}

// take returns an idle connection, or nil if the caller must open one. The caller must hold a slot.
func (r *readerPool) take() (reader *pipeline) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := len(r.idle) - 1; last >= 0 {
		reader, r.idle = r.idle[last], r.idle[:last]
	}
	return reader
}

// put returns a connection, which may be nil, to the pool and frees the caller's slot.
func (r *readerPool) put(reader *pipeline) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if reader != nil {
		r.idle = append(r.idle, reader)
	}
	<-r.slots
}

// close waits for the reads in progress and closes the connections. It keeps every slot, so no new read can start.
func (r *readerPool) close() (err error) {
	for range cap(r.slots) {
		r.slots <- struct{}{}
	}
	for _, reader := range r.idle {
		err = errors.Join(err, reader.driverConn.close())
	}
	return err
}
