// Package inputlog remembers the idempotency keys of the latest inputs, so that
// a repeated input is typed at most once, even if the worker was killed in between.
// It runs in the worker. Start reading at Log.Once.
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

// Log is the set of the latest inputs. It is safe for concurrent use.
type Log struct {
	file *ringFile

	mu    sync.Mutex
	byKey map[digest]*entry
	ring  [Capacity]*entry // by number
	next  uint64           // the number of the next input
}

type entry struct {
	record
	// finished is closed once the outcome is known. It is nil for an input of a previous worker process.
	finished chan struct{}
	// content is a hash of what was typed. It is never written to disk, because the hash of one keystroke is easy to reverse.
	content digest
}

// Open reads a log, or creates one. If the file can't be written, as on a full disk, the log works from memory.
func Open(path string) *Log {
	file, records := openRingFile(path)
	l := &Log{file: file, byKey: map[digest]*entry{}}
	for _, r := range records {
		l.add(&entry{record: r})
	}
	return l
}

// Once calls typeInput, unless an input with this idempotency key was typed before, or may have been typed.
// If typeInput refuses the input, the key can be used again.
func (l *Log) Once(key, sessionID string, input api.Input, typeInput func() error) (repeat bool, err error) {
	current := &entry{record: record{key: hash(key)}, finished: make(chan struct{})}
	for {
		earlier := l.claim(current)
		if earlier == nil {
			return false, l.run(current, sessionID, input, typeInput)
		}
		if earlier.finished != nil {
			<-earlier.finished
		}
		if earlier.state != refused {
			return true, earlier.checkRepeat(sessionID, input)
		}
	}
}

// claim adds an entry, unless there is one with the same key already. In that case it returns the existing entry.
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
	slot := &l.ring[e.number%Capacity]
	if oldest := *slot; oldest != nil && l.byKey[oldest.key] == oldest {
		delete(l.byKey, oldest.key)
	}
	*slot = e
	l.byKey[e.key] = e
	l.next = e.number + 1
}

// run types an input, and records its state before and after.
func (l *Log) run(e *entry, sessionID string, input api.Input, typeInput func() error) error {
	defer close(e.finished)
	e.state = begun
	l.file.write(e.record)
	err := typeInput()

	// The hashes are computed after the typing, so that they don't delay the echo.
	e.fingerprint = fingerprintOf(sessionID, input)
	e.content = hash(input.Keys)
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

// checkRepeat checks a request that repeats the idempotency key of this entry. It returns nil only if the request has
// the same input, and that input is known to have been typed.
func (e *entry) checkRepeat(sessionID string, input api.Input) error {
	switch {
	case e.state == begun:
		return api.ErrInputUncertain
	case e.fingerprint != fingerprintOf(sessionID, input), e.finished != nil && e.content != hash(input.Keys):
		return api.ErrNonceReused
	}
	return nil
}

// NotTypedError wraps an error that happened before the input could reach the terminal.
type NotTypedError struct{ Cause error }

func (e NotTypedError) Error() string { return e.Cause.Error() }
func (e NotTypedError) Unwrap() error { return e.Cause }

// isRefusal reports whether an error proves that the input did not reach the terminal.
func isRefusal(err error) bool {
	_, marked := errors.AsType[NotTypedError](err)
	status := api.AsProblem(err).Status
	return marked || status < http.StatusInternalServerError || status == http.StatusNotImplemented
}

func hash(text string) digest {
	sum := sha256.Sum256([]byte(text))
	return digest(sum[:])
}

// fingerprintOf returns a hash that differs for most different inputs. It uses only what the event log shows of an input anyway.
func fingerprintOf(sessionID string, input api.Input) digest {
	return hash(fmt.Sprint(sessionID, " ", input.Mode, " ", len(input.Keys)))
}
