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

func (s *session) loadBeads() error {
	if err := s.load(beadRecordFile, &s.beads.record); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("read the beads of session %s: %w", s.id, err)
	}
	return nil
}

func (s *session) currentBeads() beadRecord {
	s.beads.mu.Lock()
	defer s.beads.mu.Unlock()
	return s.beads.record
}

// updateBeads changes the record, and saves it if that made a difference.
func (s *session) updateBeads(change func(*beadRecord)) error {
	s.beads.mu.Lock()
	defer s.beads.mu.Unlock()
	changed := s.beads.record
	change(&changed)
	if s.beads.removed || reflect.DeepEqual(changed, s.beads.record) {
		return nil
	}
	if err := s.save(beadRecordFile, changed); err != nil {
		return fmt.Errorf("save the session's beads: %w", err)
	}
	s.beads.record = changed
	return nil
}

// joinBeads notes the database that a session's programs will use, if its repo has one.
func (w *Worker) joinBeads(s *session, repo *git.Worktree) error {
	if repo == nil {
		return nil
	}
	db, err := w.beads.Find(repo.Repo, repo.MainRepo)
	if err != nil {
		return nil // Most repos have none.
	}
	return s.updateBeads(func(r *beadRecord) {
		if r.Dir != db.Dir {
			r.Dir, r.Since = db.Dir, time.Now().Add(-time.Second)
		}
	})
}

// beadsEnvironment makes a session's own calls of bd known as its own.
func (w *Worker) beadsEnvironment(sessionID, bead string, repo *git.Worktree) map[string]string {
	if repo == nil {
		return nil
	}
	db, err := w.beads.Find(repo.Repo, repo.MainRepo)
	if err != nil {
		return nil
	}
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
