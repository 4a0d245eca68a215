package core

import (
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/datadir"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

var histories = flag.Uint64("histories", defaultHistories, "how many seeded histories to try")

const (
	defaultHistories = 4 // together these contain every type of event
	stepsPerHistory  = 900
	stepsPerRebuild  = 300
)

// history is a real core and store, on which an operator and a fake worker act at random.
type history struct {
	*fixture
	*rand.Rand
	worker *fakeWorker
	held   []api.Task
	names  int

	// These are rebuilt from the log alone.
	cursor   string
	ids      []string // oldest first
	replayed map[string]session.Session
	logged   *sync.Map // the event types that any history has logged
}

func oneOf[T any](h *history, choices ...T) (none T) {
	if len(choices) == 0 {
		return none
	}
	return choices[h.IntN(len(choices))]
}

func (h *history) chance(oneIn int) bool { return h.IntN(oneIn) == 0 }

func (h *history) name() string {
	h.names++
	return "n" + strconv.Itoa(h.names)
}

// read returns the result of a read of the store. The read may be refused, but must not fail internally.
func read[T any](h *history, fn func(store.View) (T, error)) T {
	found, err := store.Read(h.ctx, h.db, fn)
	h.allowRefusal(err)
	return found
}

func (h *history) allowRefusal(err error) {
	h.t.Helper()
	if err != nil {
		require.NotEqual(h.t, http.StatusInternalServerError, api.AsProblem(err).Status, "%v", err)
	}
}

func (h *history) unremovedIDs() []string {
	return slices.DeleteFunc(slices.Clone(h.ids), func(id string) bool { return h.replayed[id].Removed })
}

// replayNewEvents replays the new events, and compares each session that they touched with the stored one.
func (h *history) replayNewEvents() {
	read(h, func(v store.View) (any, error) {
		page, err := v.Events().Page(api.EventQuery{Cursor: h.cursor})
		require.NoError(h.t, err)
		require.False(h.t, page.More)
		touched := map[string]bool{}
		for _, event := range page.Events {
			h.logged.Store(event.Type, true)
			if _, creates := event.Payload.(api.SessionCreated); creates {
				h.ids = append(h.ids, event.SessionID)
			}
			if slices.Contains(h.ids, event.SessionID) {
				h.replayed[event.SessionID], _ = h.replayed[event.SessionID].Apply(event)
				touched[event.SessionID] = true
			}
		}
		h.cursor = page.Cursor
		for id := range touched {
			h.checkSession(v, h.replayed[id])
		}
		return nil, nil
	})
}

func (h *history) checkSession(v store.View, replayed session.Session) {
	stored, err := v.Sessions().Get(replayed.ID)
	if replayed.Removed {
		h.assertCode(api.CodeUnknownSession, err)
		return
	}
	want, _ := json.Marshal(replayed)
	got, _ := json.Marshal(stored)
	require.Equal(h.t, string(want), string(got))

	var open, queued []string
	escalations, _, _ := v.Escalations().Latest(stored.ID)
	for _, e := range escalations {
		if e.State == api.EscalationOpen {
			open = append(open, e.ID)
		}
	}
	messages, _, _ := v.Sessions().LatestMessages(stored.ID)
	for _, m := range messages {
		if m.State == api.MessageQueued {
			queued = append(queued, m.ID)
		}
	}
	require.True(h.t, slices.EqualFunc(open, stored.Waiting, func(id string, w api.Waiting) bool { return id == w.ID }), "%v are open in %s", open, got)
	require.True(h.t, slices.EqualFunc(queued, stored.Outbox, func(id string, m session.Outgoing) bool { return id == m.ID }), "%v are queued in %s", queued, got)
	for _, other := range h.replayed {
		if shareBead := other.ID != stored.ID && other.Bead == stored.Bead && (other.Race == "" || other.Race != stored.Race); shareBead && stored.Bead != "" {
			require.True(h.t, other.Status == api.Ended || stored.Status == api.Ended, "two sessions are at work on %s", stored.Bead)
		}
	}
}

// checkNothingIsStuck checks that no session is still waiting for something. Call it once the worker has done every task.
func (h *history) checkNothingIsStuck() {
	for _, id := range h.unremovedIDs() {
		s := h.replayed[id]
		state, _ := json.Marshal(s)
		stuck := !s.Status.Running() && s.Status != api.Ended || s.Stopping || s.Rewinding || s.Landing.UnderWay() ||
			s.Entrant.Checking != "" || len(s.Outbox) > 0
		require.False(h.t, stuck, "%s", state)
	}
}

// checkRebuild discards the projections, and checks that opening the store rebuilds the same rows from the log.
func (h *history) checkRebuild() {
	search := func() api.HitPage {
		return read(h, func(v store.View) (api.HitPage, error) {
			return v.Events().Search(api.SearchQuery{Text: "n*", Limit: api.MaxHits})
		})
	}
	h.Fleet.Close() // The placer must add nothing meanwhile.
	db, err := sql.Open("sqlite", filepath.Join(h.options.DataDir, datadir.StoreFile))
	require.NoError(h.t, err)
	defer db.Close()
	live, hits := h.projectedRows(db), search()
	_, err = db.Exec(`UPDATE sessions SET state = '{}'; DELETE FROM meta WHERE key = 'projection_version'`)
	require.NoError(h.t, err)

	require.NoError(h.t, h.db.Close())
	h.db, err = datadir.OpenStore(h.ctx, datadir.Location{DataDir: h.options.DataDir})
	require.NoError(h.t, err)
	require.Equal(h.t, live, h.projectedRows(db))
	require.Equal(h.t, hits, search())
	h.restart()
	h.registerWorker()
}

func (h *history) projectedRows(db *sql.DB) (all []string) {
	column := func(query string) (values []string) {
		var list string
		require.NoError(h.t, db.QueryRow(`SELECT json_group_array(value) FROM (`+query+`)`).Scan(&list))
		require.NoError(h.t, json.Unmarshal([]byte(list), &values))
		return values
	}
	for _, table := range column(`SELECT t.name AS value FROM sqlite_schema t, pragma_table_info(t.name) c WHERE c.name = 'position' ORDER BY 1`) {
		all = append(all, column(fmt.Sprintf(`SELECT concat_ws(' ', '%[1]s', position, id, tenant, state) AS value FROM %[1]s ORDER BY position`, table))...)
	}
	return all
}

func TestAnyHistoryReplaysAndRebuildsToWhatWasStoredAndLeavesNothingStuck(t *testing.T) {
	t.Parallel()
	var logged sync.Map
	var finished atomic.Int64
	t.Cleanup(func() {
		for _, kind := range api.Payloads() {
			_, had := logged.Load(kind.EventType())
			assert.True(t, had || finished.Load() < defaultHistories, "no history had %s: make a step in history_worker_test.go or history_operator_test.go cause it", kind.EventType())
		}
	})
	for seed := range *histories {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			h := &history{fixture: newFixture(t), Rand: rand.New(rand.NewPCG(seed, 0)), replayed: map[string]session.Session{}, logged: &logged}
			h.ctx = t.Context() // No step blocks, so the fixture's timeout is not needed.
			h.registerWorker()
			for step := range stepsPerHistory {
				h.allowRefusal(h.step())
				h.replayNewEvents()
				if (step+1)%stepsPerRebuild == 0 {
					for h.doTaskStep() {
						h.replayNewEvents()
					}
					h.replayNewEvents()
					h.checkNothingIsStuck()
					h.checkRebuild()
				}
			}
			h.passLease()
			_, err := h.Fleet.Forget(h.ctx, operator, h.worker.info.ID, true)
			require.NoError(t, err)
			h.replayNewEvents()
			h.checkRebuild()
			h.prune()
			h.checkRebuild()
			finished.Add(1)
		})
	}
}
