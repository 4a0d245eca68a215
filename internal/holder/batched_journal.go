package holder

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/journal"
	"github.com/andon/andon/internal/worker/runtime"
)

// batchDelay is the longest delay before the worker is told about an event that is not urgent.
const batchDelay = 100 * time.Millisecond

// batchedJournal writes each event at once, but reports the journal's new length to the worker in batches.
// Each report leads to a database commit, and a commit for each event of a busy agent would use a whole CPU.
type batchedJournal struct {
	writer          *journal.Writer
	state           *liveState
	length          atomic.Int64
	reportScheduled atomic.Bool
	finishedTurns   atomic.Int64
}

func startJournal(folder Folder, state *liveState) (*batchedJournal, error) {
	j := &batchedJournal{state: state}
	var err error
	j.writer, err = journal.Create(journal.Path(string(folder)), j.scheduleReport)
	return j, err
}

// Append implements agent.Journal.
func (j *batchedJournal) Append(events ...api.Payload) {
	for _, event := range events {
		if _, finished := event.(api.TurnFinished); finished {
			j.finishedTurns.Add(1)
		}
	}
	j.writer.Append(events...)
	if slices.ContainsFunc(events, isUrgent) {
		j.reportLength()
	}
}

// scheduleReport stores the journal's new length, and makes sure that it is reported within batchDelay.
func (j *batchedJournal) scheduleReport(length int64) {
	j.length.Store(length)
	alreadyScheduled := j.reportScheduled.Swap(true)
	if alreadyScheduled {
		return
	}
	time.AfterFunc(batchDelay, func() {
		j.reportScheduled.Store(false)
		j.reportLength()
	})
}

// reportLength puts the journal's length in the state, which the worker is watching.
func (j *batchedJournal) reportLength() {
	j.state.update(func(s *runtime.State) { s.JournalLength = j.length.Load() })
}

// isUrgent reports whether someone is likely to be waiting for the event.
// The start and the end of a turn are not listed, because each comes with a StatusChanged.
func isUrgent(event api.Payload) bool {
	switch event.(type) {
	case api.StatusChanged, api.MessageSettled, api.EscalationOpened, api.EscalationClosed, api.WorkFinished:
		return true
	}
	return false
}
