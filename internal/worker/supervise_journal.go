package worker

import (
	"context"
	"math"
	"os"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/journal"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
)

// wholeFile is used as the length of a journal whose holder has exited. A holder that was killed never reported the real length.
const wholeFile = math.MaxInt64

// drainJournal forwards the run's journal up to the length in state. It reports whether the agent finished any work in that part.
func (sv *supervisor) drainJournal(ctx context.Context, state runtime.State) (workFinished bool) {
	for state.Run == sv.run.Run && sv.run.ForwardedBytes.Load() < state.JournalLength {
		events, span, err := sv.readJournal(ctx, state.JournalLength)
		if err == nil && len(events) > 0 {
			err = sv.forward(ctx, events, span)
		}
		if err != nil || len(events) == 0 {
			sv.logFailure(ctx, "forward a session's events", err)
			break
		}
		sv.run.ForwardedBytes.Store(span.To)
		workFinished = workFinished || slices.ContainsFunc(events, finishesWork)
	}
	return workFinished
}

// forward reports one part of the journal.
func (sv *supervisor) forward(ctx context.Context, events []api.Payload, span api.Span) error {
	part := api.Report{RunRef: sv.run.RunRef, Events: events, Journal: &span}
	for _, hook := range sv.hooks {
		if after := hook.BeforeForward(ctx, &part); after != nil {
			defer after()
		}
	}
	return sv.reporter.Send(ctx, part)
}

// readJournal reads the next part of the journal from its file or, on a full disk, from the holder's memory.
func (sv *supervisor) readJournal(ctx context.Context, length int64) ([]api.Payload, api.Span, error) {
	file := journal.Path(sv.session.Dir)
	from := sv.run.ForwardedBytes.Load()
	events, span, err := journal.Read(file, from)
	recoverer, ok := sv.run.Runtime.(runtime.Recoverer)
	if err != nil || len(events) > 0 || length == wholeFile || !ok {
		return events, span, err
	}
	events, span, err = recoverer.UnsavedEvents(ctx, sv.session.ID, from)
	if err == nil && len(events) > 0 {
		return events, span, nil
	}
	return journal.Read(file, from) // The file may have caught up meanwhile.
}

func journalFileSize(s *session.Session) int64 {
	info, err := os.Stat(journal.Path(s.Dir))
	if err != nil {
		return 0
	}
	return info.Size()
}

func finishesWork(event api.Payload) bool {
	switch event.(type) {
	case api.ToolFinished, api.TurnFinished, api.WorkFinished:
		return true
	}
	return false
}
