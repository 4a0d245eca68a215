package session

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/andon/andon/internal/worker/runtime"
)

// Registry has the handles of the sessions that this worker process has used.
type Registry struct {
	// OnLoad are called with each new handle, before anyone else can get it. They must not use the Registry.
	OnLoad []func(*Session) error
	// OnOpen are called on every Open.
	OnOpen []func(*Session)

	host runtime.Host

	mu       sync.Mutex
	sessions map[string]*Session
}

// NewRegistry returns an empty registry for the sessions in a data folder.
func NewRegistry(host runtime.Host) *Registry {
	return &Registry{host: host, sessions: map[string]*Session{}}
}

// Open returns a session's handle, with its record brought up to date by the OnOpen hooks.
// An id that has no record yet gets a handle with an empty record.
func (r *Registry) Open(id string) (*Session, error) {
	s, err := r.Load(id)
	if err != nil {
		return nil, err
	}
	for _, hook := range r.OnOpen {
		hook(s)
	}
	return s, nil
}

// Load is like Open, but skips the OnOpen hooks, which read the disk. It is for hot paths such as typing.
func (r *Registry) Load(id string) (*Session, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.sessions[id]; s != nil {
		return s, nil
	}
	s := &Session{ID: id, Dir: r.host.SessionDir(id)}
	if err := s.LoadJSON(recordFile, &s.record); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the record of session %s: %w", id, err)
	}
	for _, hook := range r.OnLoad {
		if err := hook(s); err != nil {
			return nil, err
		}
	}
	r.sessions[id] = s
	return s, nil
}

// Lookup returns a session's handle if it has been loaded, and otherwise nil.
func (r *Registry) Lookup(id string) *Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.sessions[id]
}

// Loaded returns all the handles that have been loaded.
func (r *Registry) Loaded() []*Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.sessions))
}

// Forget drops a session's handle. The next Open or Load makes a new one.
func (r *Registry) Forget(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.sessions, id)
}
