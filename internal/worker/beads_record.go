package worker

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/worker/session"
	"github.com/andon/andon/internal/worker/shellenv"
)

const beadRecordFile = "beads.json"

// beadRecord is what a worker keeps on disk of a session in a repo with beads.
type beadRecord struct {
	Dir  string `json:"dir"`            // the .beads folder
	Bead string `json:"bead,omitempty"` // set before it is claimed
	Race string `json:"race,omitempty"` // whose claim it is, if not the session's own
	Held bool   `json:"held,omitempty"` // its lease is ours to renew

	Since  time.Time       `json:"since"`            // all that it did before this has been told
	Untold bool            `json:"untold,omitempty"` // a look at what it did is owed, also if it has ended
	Told   []api.BeadTouch `json:"told,omitempty"`
}

// beadState is a session's part in its repo's beads.
type beadState struct {
	writing sync.Mutex // so that a late heartbeat can't undo a claim

	mu      sync.Mutex // never held while bd runs
	record  beadRecord
	removed bool
	looking bool // someone is finding out what it did
	again   bool // and must look once more
	busy    atomic.Bool
}

// beadActor is the name that bd knows a session by.
func beadActor(sessionID string) string { return api.BeadActorPrefix + sessionID }

// claimant is the name under which a session claims its bead. The entrants of a race have one between them.
func claimant(sessionID, race string) string { return beadActor(cmp.Or(race, sessionID)) }

func loadBeads(s *session.Session) error {
	if err := s.LoadJSON(beadRecordFile, &stateOf(s).beads.record); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("read the beads of session %s: %w", s.ID, err)
	}
	return nil
}

func currentBeads(s *session.Session) beadRecord {
	stateOf(s).beads.mu.Lock()
	defer stateOf(s).beads.mu.Unlock()
	return stateOf(s).beads.record
}

// updateBeads changes the record, and saves it if that made a difference.
func updateBeads(s *session.Session, change func(*beadRecord)) error {
	stateOf(s).beads.mu.Lock()
	defer stateOf(s).beads.mu.Unlock()
	changed := stateOf(s).beads.record
	change(&changed)
	if stateOf(s).beads.removed || reflect.DeepEqual(changed, stateOf(s).beads.record) {
		return nil
	}
	if err := s.SaveJSON(beadRecordFile, changed); err != nil {
		return fmt.Errorf("save the session's beads: %w", err)
	}
	stateOf(s).beads.record = changed
	return nil
}

// joinBeads notes the database that a session's programs will use, if its repo has one.
func (w *Worker) joinBeads(s *session.Session, repo *git.Worktree) error {
	if repo == nil {
		return nil
	}
	db, err := w.beads.Find(repo.Repo, repo.MainRepo)
	if err != nil {
		return nil // Most repos have none.
	}
	return updateBeads(s, func(r *beadRecord) {
		if r.Dir != db.Dir {
			r.Dir, r.Since = db.Dir, time.Now().Add(-time.Second)
		}
	})
}

// beadsEnvironment makes a session's own calls of bd known as its own.
func (w *Worker) beadsEnvironment(request session.SpecRequest, inherited shellenv.Env) map[string]string {
	sessionID, bead, repo := request.Task.SessionID, request.Created.Bead, request.Record.Checkout
	if repo == nil {
		return nil
	}
	db, err := w.beads.Find(repo.Repo, repo.MainRepo)
	if err != nil {
		return nil
	}
	delete(inherited, "BEADS_DIR")
	env := map[string]string{"BEADS_ACTOR": beadActor(sessionID)}
	if bead != "" {
		env["ANDON_BEAD"] = bead
	}
	// bd finds the main checkout's by itself. BEADS_DIR is the last resort, because
	// it also binds a bd that the project's tests run in a folder of their own.
	if db.Dir != filepath.Join(repo.MainRepo, ".beads") || os.Getenv("BEADS_DIR") != "" {
		env["BEADS_DIR"] = db.Dir
	}
	return env
}
