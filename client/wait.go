package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/andon/andon/api"
)

// failureHistory is how many of a session's latest events are searched for a failure.
const failureHistory = 100

// AwaitWork keeps a snapshot up to date until one of three things happens: the session's work is
// finished, the work fails in a way that a person must fix, or the session ends. It keeps waiting while
// an approval or a question is open, and never takes a guessed status to mean that the work is finished.
//
// failure says why the work did not succeed. It is empty if the work succeeded.
func (c *Client) AwaitWork(ctx context.Context, snapshot *api.Snapshot) (failure string, err error) {
	s := &snapshot.Session
	err = c.Follow(ctx, snapshot, func() (bool, error) {
		hasQueued := slices.ContainsFunc(snapshot.Messages, func(m api.Message) bool { return m.State == api.MessageQueued })
		mayBeIdle := s.Status == api.Idle || (s.Status == api.Working && s.StatusGuessed)
		if hasQueued || (!s.Finished && !mayBeIdle) {
			return false, nil
		}
		var err error
		failure, err = c.workFailure(ctx, *s)
		return s.Finished || failure != "", err
	})
	if err != nil || s.Status != api.Ended {
		return failure, err
	}
	if failure := endFailure(*s); failure != "" {
		return failure, nil
	}
	return c.workFailure(ctx, *s)
}

// endFailure says what was wrong with the way that a session ended, or returns "" for a clean exit.
func endFailure(s api.Session) string {
	switch {
	case s.EndReason != api.Exited:
		return cmp.Or(s.Error, "the session was "+string(s.EndReason))
	case s.ExitCode != nil && *s.ExitCode != 0:
		return cmp.Or(s.Error, fmt.Sprint("its program exited with ", *s.ExitCode))
	}
	return ""
}

// workFailure says why a session's latest work failed, or returns "". It reads the event log,
// because the session's fields don't say whether a new message came after a failure.
func (c *Client) workFailure(ctx context.Context, s api.Session) (string, error) {
	if s.BudgetUSD > 0 && s.Usage.Cost() >= s.BudgetUSD {
		return fmt.Sprintf("the session has spent $%.4g of its budget of $%.4g", s.Usage.Cost(), s.BudgetUSD), nil
	}
	query := api.EventQuery{SessionID: s.ID, Reverse: true, Limit: failureHistory, Types: []string{
		"message.settled", "turn.started", "turn.finished", "work.finished", "session.resumed",
	}}
	page, err := Retry(ctx, func() (api.EventPage, error) { return c.ReadEvents(ctx, query) })
	return lastFailure(s, page.Events), err
}

// lastFailure searches events, which are newest first, back to the last time that the agent was given work.
func lastFailure(s api.Session, events []api.Event) string {
	var latestOutcome api.Outcome // the outcome of the newest work.finished event
	for _, event := range events {
		if event.Seq > s.Seq {
			continue
		}
		switch e := event.Payload.(type) {
		case api.WorkFinished:
			latestOutcome = cmp.Or(latestOutcome, e.Outcome)
			if latestOutcome == api.OutcomeCancelled {
				return "the turn was cancelled"
			}
		case api.TurnFinished:
			if e.Outcome == api.OutcomeFailed {
				return "the turn failed: " + e.Error
			}
			if e.Outcome == api.OutcomeCancelled && latestOutcome == "" {
				return "the turn was cancelled"
			}
		case api.MessageSettled:
			switch {
			case e.NoTurn: // The message gave the agent no work.
				continue
			case e.State == api.MessageFailed:
				return "a message was not delivered: " + e.Error
			case e.State == api.MessageUncertain && s.Status != api.Ended: // In an ended session, the message itself may have made the program exit before it confirmed the delivery.
				return "a message may not have been delivered: " + e.Error
			}
			return ""
		default:
			return ""
		}
	}
	return ""
}
