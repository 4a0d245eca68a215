// Package session holds what a worker knows about its sessions: each session's record on disk, its current run and its
// locks. It also builds the runtime.Spec, which describes what to start, for every run. It runs in the worker.
//
// Start reading at Session. Registry finds a session by its id, and Machine is what all sessions share.
//
// # Lock order
//
// Code that holds one of these locks may take only those that are further down the list:
//
//  1. Session.TaskLock, the lock of a race's check (package race), or a repo's landing lock (package land)
//  2. The git slot (Machine.AcquireGitSlot), or the disk space for removals (package removal)
//  3. The lock for saving checkpoints (package checkpoint)
//  4. Session.WorktreeLock
//  5. The lock for writing to the session's bead, and then the lock of its bead record (package beads)
//  6. Session.InputLock
//  7. The lock of the record and the current run, which Session's methods take
//
// The other locks in the worker's packages guard one data structure each, and no lock in this list is taken under them.
// A report waits for as long as the core is unreachable, and may be sent under locks 1 to 3.
// So code that must work without the core takes none of those three. An example is a halt, which stops a
// run when the core's disk is full.
package session

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/lib/jsonfile"
)

// ErrNoGit means that a session's folder is not in a git repository.
var ErrNoGit = api.Unsupported("the session does not run in a git repository").WithHint("start a session in a repository")

// Session is a worker's handle on one session, that is, the object in memory that stands for it. A Registry has
// at most one handle for each id.
type Session struct {
	ID string
	// Dir is the session's folder in the data folder. It is not the worktree.
	Dir string
	// State is what the features keep in memory about the session.
	State State

	// TaskLock is held while a task from the session's own queue runs, and while a job starts.
	TaskLock sync.Mutex
	// WorktreeLock is read-locked while the worktree is in use, and locked while it is being removed.
	WorktreeLock sync.RWMutex
	// InputLock is held while input is sent to the terminal, so that two inputs don't interleave.
	InputLock sync.Mutex

	mu     sync.Mutex
	record Record
	run    *Run // nil while no run is being supervised
}

// Current returns the session's record, and its run or nil.
func (s *Session) Current() (Record, *Run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record, s.run
}

// Record returns a copy of the session's record.
func (s *Session) Record() Record {
	rec, _ := s.Current()
	return rec
}

// Run returns the session's run, or nil if it is not running.
func (s *Session) Run() *Run {
	_, run := s.Current()
	return run
}

// WithRecord calls use with the record, which can't change until use returns. use must not block.
func (s *Session) WithRecord(use func(Record)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	use(s.record)
}

// Update changes the record, and saves it if that made a difference. If saving fails, the record stays as it was.
func (s *Session) Update(change func(*Record)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	changed := s.record
	change(&changed)
	if changed == s.record {
		return nil
	}
	if err := s.SaveJSON(recordFile, changed); err != nil {
		return fmt.Errorf("save the session's record: %w", err)
	}
	s.record = changed
	return nil
}

// MarkRemoved empties the record in memory. Code that still has the handle then
// finds no worktree, and so does not create the session's folder again.
func (s *Session) MarkRemoved() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.record = Record{}
}

// AgentHome returns the folder for the agent's own files, such as its history.
func (s *Session) AgentHome() string { return filepath.Join(s.Dir, "agent") }

// LoadJSON reads a file in the session's folder. For a missing file, the error wraps fs.ErrNotExist.
func (s *Session) LoadJSON(name string, value any) error {
	return jsonfile.Read(filepath.Join(s.Dir, name), value)
}

// SaveJSON replaces a file in the session's folder, and creates the folder if needed.
func (s *Session) SaveJSON(name string, value any) error {
	return WriteJSON(filepath.Join(s.Dir, name), value)
}

// WriteJSON is like jsonfile.Write, but first creates the file's folder if needed.
func WriteJSON(path string, value any) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return jsonfile.Write(path, value)
}

// InCheckout calls use with the session's checkout, which can't be removed until use returns.
// It returns ErrNoGit if the session has none.
func InCheckout[T any](ctx context.Context, s *Session, use func(context.Context, git.Worktree) (T, error)) (T, error) {
	s.WorktreeLock.RLock()
	defer s.WorktreeLock.RUnlock()
	checkout := s.Record().Checkout
	if checkout == nil {
		var zero T
		return zero, ErrNoGit
	}
	return use(ctx, *checkout)
}
