// Package inputlog remembers the idempotency keys of the latest inputs, so that
// a repeated input is typed at most once, also after the worker was killed.
package inputlog

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/andon/andon/api"
)

// Capacity is how many inputs a log remembers.
const Capacity = 1 << 15

// Log is safe for concurrent use.
type Log struct {
	file *ringFile

	mu    sync.Mutex
	byKey map[digest]*entry
	ring  [Capacity]*entry // by number
	next  uint64           // the number of the next input
}

type entry struct {
	record
	// finished closes once the outcome is known. It is nil for an input of an earlier process.
	finished chan struct{}
	// content is a hash of what was typed. It stays in memory, because on disk it would give a single key away.
	content digest
}

// Open reads a log, or starts one. If the file can't be written, as on a full disk, the log works from memory.
func Open(path string) *Log {
	file, records := openRingFile(path)
	l := &Log{file: file, byKey: map[digest]*entry{}}
	for _, r := range records {
		l.add(&entry{record: r})
	}
	return l
}

// Once calls typeInput, unless an input with this key was typed before or may have been.
// A refusal by typeInput does not use the key up.
func (l *Log) Once(key, sessionID string, input api.Input, typeInput func() error) (repeat bool, err error) {
	mine := &entry{record: record{key: hash(key)}, finished: make(chan struct{})}
	for {
		earlier := l.claim(mine)
		if earlier == nil {
			return false, l.run(mine, sessionID, input, typeInput)
		}
		if earlier.finished != nil {
			<-earlier.finished
		}
		if earlier.state != refused {
			return true, earlier.answerRepeat(sessionID, input)
		}
	}
}

// claim adds an entry, or returns the one that has its key already.
func (l *Log) claim(e *entry) *entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	if earlier := l.byKey[e.key]; earlier != nil {
		return earlier
	}
	e.number = l.next
	l.add(e)
	return nil
}

func (l *Log) add(e *entry) {
	place := &l.ring[e.number%Capacity]
	if oldest := *place; oldest != nil && l.byKey[oldest.key] == oldest {
		delete(l.byKey, oldest.key)
	}
	*place, l.byKey[e.key], l.next = e, e, e.number+1
}

func (l *Log) run(e *entry, sessionID string, input api.Input, typeInput func() error) error {
	defer close(e.finished)
	e.state = begun
	l.file.write(e.record)
	err := typeInput()

	// The hashes come after the typing, so that the echo does not wait for them.
	e.shape, e.content = shapeOf(sessionID, input), hash(input.Keys)
	switch {
	case err == nil:
		e.state = typed
	case isRefusal(err):
		e.state = refused
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ring[e.number%Capacity] == e {
		l.file.write(e.record)
	}
	if e.state == refused && l.byKey[e.key] == e {
		delete(l.byKey, e.key)
	}
	return err
}

func (e *entry) answerRepeat(sessionID string, input api.Input) error {
	switch {
	case e.state == begun:
		return api.ErrInputUncertain
	case e.shape != shapeOf(sessionID, input), e.finished != nil && e.content != hash(input.Keys):
		return api.ErrNonceReused
	}
	return nil
}

// NotTyped marks any error as one that came before the input could reach the terminal.
type NotTyped struct{ Cause error }

func (e NotTyped) Error() string { return e.Cause.Error() }
func (e NotTyped) Unwrap() error { return e.Cause }

func isRefusal(err error) bool {
	_, marked := errors.AsType[NotTyped](err)
	status := api.AsProblem(err).Status
	return marked || status < http.StatusInternalServerError || status == http.StatusNotImplemented
}

func hash(text string) digest {
	sum := sha256.Sum256([]byte(text))
	return digest(sum[:])
}

// shapeOf tells most different inputs apart, by no more than the event log shows of them.
func shapeOf(sessionID string, input api.Input) digest {
	return hash(fmt.Sprint(sessionID, " ", input.Mode, " ", len(input.Keys)))
}
