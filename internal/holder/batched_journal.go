package holder

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/journal"
	"github.com/andon/andon/internal/worker/runtime"
)

// journalPace is how long an event that nobody waits on may wait for company.
const journalPace = 100 * time.Millisecond

// pacedJournal writes each event at once, and tells the worker of them in
// bunches. A commit for each would take a core from a busy agent.
type pacedJournal struct {
	writer *journal.Writer
	state  *liveState
	length atomic.Int64
	due    atomic.Bool
	turns  atomic.Int64 // how many have finished
}

func startJournal(folder Folder, state *liveState) (j *pacedJournal, err error) {
	j = &pacedJournal{state: state}
	j.writer, err = journal.Create(journal.Path(string(folder)), func(length int64) {
		j.length.Store(length)
		if !j.due.Swap(true) {
			time.AfterFunc(journalPace, func() {
				j.due.Store(false)
				j.tell()
			})
		}
	})
	return j, err
}

func (j *pacedJournal) Append(events ...api.Payload) {
	for _, event := range events {
		if _, finished := event.(api.TurnFinished); finished {
			j.turns.Add(1)
		}
	}
	j.writer.Append(events...)
	if slices.ContainsFunc(events, isAwaited) {
		j.tell()
	}
}

func (j *pacedJournal) tell() { j.state.update(func(s *runtime.State) { s.Journal = j.length.Load() }) }

func isAwaited(event api.Payload) bool {
	switch event.(type) {
	// Each start and end of a turn brings a status.
	case api.StatusChanged, api.MessageSettled, api.EscalationOpened, api.EscalationClosed, api.WorkFinished:
		return true
	}
	return false
}
