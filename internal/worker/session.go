package worker

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/lib/jsonfile"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/terminal"
)

// record is what a worker keeps on disk of a session. It is saved before each
// step that it describes, so that the next life can finish or undo that step.
type record struct {
	Runtime  string        `json:"runtime"`
	Dir      string        `json:"dir"`                // where the program runs
	Checkout *git.Worktree `json:"checkout,omitempty"` // nil outside git
	Made     bool          `json:"made,omitempty"`     // the worktree was finished
	SetUp    bool          `json:"set_up,omitempty"`   // the repo's setup has passed in it
	Port     int           `json:"port,omitempty"`
	Protocol api.Protocol  `json:"protocol"`
	// Courier says that messages are typed to its agent with care, so its driver must hear of a human's keys.
	Courier bool `json:"courier,omitempty"`
}

// subdir returns the folder in Dir where the session's programs run. If the worktree lacks the
// folder that the session was started from, it is the nearest one above that.
func (r record) subdir() string {
	if r.Checkout == nil || !r.Checkout.Owned {
		return ""
	}
	for dir := filepath.Clean(r.Checkout.Subdir); dir != "."; dir = filepath.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(r.Dir, dir)); err == nil && info.IsDir() {
			return dir
		}
	}
	return ""
}

// session is a worker's handle on one session.
type session struct {
	id, dir  string
	tasks    sync.Mutex   // held by each task in the session's own line
	typing   sync.Mutex   // concurrent input would interleave
	files    sync.RWMutex // a removal waits for git to finish reading
	beads    beadState
	owed     owedReport
	timeline timeline

	reportedRepo atomic.Value // the place that the core was last told its repository had moved to

	mu     sync.Mutex
	record record
	run    *run            // nil unless it is being supervised
	jobs   map[string]*job // the running ones
}

// run is a session's current process.
type run struct {
	api.RunRef
	runtime runtime.Runtime
	hub     *terminal.Hub
	heard   chan struct{} // closed once the core has been told of a state
	ended   chan struct{} // closed once it has been told of the end
	carried int64         // how much of its journal the core has; the supervisor's own
	typedIn bool          // guarded by session.typing
}

// session finds a session's handle, reading its record if it has one.
func (w *Worker) session(id string) (*session, error) {
	s, err := w.loadSession(id)
	if err != nil {
		return nil, err
	}
	// A full disk must not keep a session from being stopped. The next call tries again.
	if err := w.followRepo(s); err != nil {
		slog.Error("can't follow a repository that has moved", "session", id, "error", err)
	}
	return s, nil
}

// loadSession is session without a look at the repository, for the terminal's hot path.
func (w *Worker) loadSession(id string) (*session, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if s := w.sessions[id]; s != nil {
		return s, nil
	}
	s := &session{id: id, dir: w.Host.SessionDir(id), jobs: map[string]*job{}}
	if err := s.load("record.json", &s.record); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the record of session %s: %w", id, err)
	}
	if err := s.loadBeads(); err != nil {
		return nil, err
	}
	w.sessions[id] = s
	return s, nil
}

// known gives a session's handle only if it has one already.
func (w *Worker) known(id string) *session {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.sessions[id]
}

func (w *Worker) forget(id string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.sessions, id)
}

func (w *Worker) runtimeNamed(name string) (runtime.Runtime, error) {
	if r := w.Runtimes[name]; r != nil {
		return r, nil
	}
	return nil, api.Invalid(api.CodeUnknownRuntime, "this worker has no runtime %q", name)
}

func (s *session) current() (record, *run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record, s.run
}

func (s *session) setRun(r *run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.run = r
}

// update changes the record, and saves it if that made a difference.
func (s *session) update(change func(*record)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	changed := s.record
	change(&changed)
	if changed == s.record {
		return nil
	}
	if err := s.save("record.json", changed); err != nil {
		return fmt.Errorf("save the session's record: %w", err)
	}
	s.record = changed
	return nil
}

func (s *session) save(name string, value any) error {
	return saveJSON(filepath.Join(s.dir, name), value)
}
func (s *session) load(name string, value any) error {
	return loadJSON(filepath.Join(s.dir, name), value)
}

func saveJSON(path string, value any) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return jsonfile.Write(path, value)
}

func loadJSON(path string, value any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, value)
}
