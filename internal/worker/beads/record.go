package beads

import (
	"context"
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
	"github.com/andon/andon/internal/lib/debounce"
	"github.com/andon/andon/internal/lib/jsonfile"
	"github.com/andon/andon/internal/worker/session"
)

const recordFile = "beads.json"

// record is what the worker keeps on disk about a session in a repo with beads.
type record struct {
	// Dir is the .beads folder.
	Dir string `json:"dir"`
	// Bead is the session's bead. It is saved before the bead is claimed.
	Bead string `json:"bead,omitempty"`
	// Race is the id of the session's race, if it is in one. The bead is then claimed under the race's name.
	Race string `json:"race,omitempty"`
	// HasClaim is true while the session has the claim, and the worker must keep renewing it.
	HasClaim bool `json:"held,omitempty"`

	// ReportedUntil is where the next scan starts. All that the session did to beads before this time has been reported.
	ReportedUntil time.Time `json:"since"`
	// ScanDue makes the next worker process scan the session, even if the session has ended.
	ScanDue bool `json:"untold,omitempty"`
	// Reported lists the session's actions on beads that the core already has. The beads' titles are left out.
	Reported []api.BeadTouch `json:"told,omitempty"`
}

// state is what the feature keeps in memory about a session.
type state struct {
	// writing is held while bd changes the session's bead, so that a late renewal can't undo a claim or a release.
	writing sync.Mutex
	scans   debounce.Loop
	busy    atomic.Bool // the session's terminal printed something in the last few seconds

	mu      sync.Mutex // never held while bd runs
	record  record
	removed bool // the session's folder is being deleted, so the record must not be saved again
}

func stateOf(s *session.Session) *state { return session.StateOf[state](&s.State) }

func (f *Feature) loadState(s *session.Session) error {
	st := stateOf(s)
	st.scans = debounce.Loop{
		Go:       f.Lifetime.Go,
		Delay:    scanDelay,
		Work:     func(ctx context.Context) bool { return f.scan(ctx, s) },
		Interval: scanInterval,
	}
	if err := s.LoadJSON(recordFile, &st.record); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("read the beads of session %s: %w", s.ID, err)
	}
	return nil
}

// loadEarlierSessions loads the sessions of a previous worker process that hold a bead or
// are due for a scan, and starts those scans. Nothing else would load a session that has ended.
func (f *Feature) loadEarlierSessions() {
	folders, _ := os.ReadDir(f.Machine.SessionDir("")) // A new data folder has none.
	for _, folder := range folders {
		var saved record
		err := jsonfile.Read(filepath.Join(f.Machine.SessionDir(folder.Name()), recordFile), &saved)
		if err != nil || !saved.HasClaim && !saved.ScanDue {
			continue
		}
		if s, err := f.Sessions.Open(folder.Name()); err == nil && recordOf(s).ScanDue {
			triggerScan(s)
		}
	}
}

func recordOf(s *session.Session) record {
	st := stateOf(s)
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.record
}

// updateRecord changes the record, and saves it if that made a difference.
func updateRecord(s *session.Session, change func(*record)) error {
	st := stateOf(s)
	st.mu.Lock()
	defer st.mu.Unlock()
	changed := st.record
	change(&changed)
	if st.removed || reflect.DeepEqual(changed, st.record) {
		return nil
	}
	if err := s.SaveJSON(recordFile, changed); err != nil {
		return fmt.Errorf("save the session's beads: %w", err)
	}
	st.record = changed
	return nil
}
