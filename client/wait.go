package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/andon/andon/api"
)

// AwaitWork follows a snapshot until the session's work is finished, or can't
// go on without a human's repair, or the session ends. A guessed status ends no
// wait, and neither does an open approval or question.
//
// The failure is why the work is no success, and is empty if it is one.
func (c *Client) AwaitWork(ctx context.Context, snapshot *api.Snapshot) (failure string, err error) {
	s := &snapshot.Session
	judge := func() (err error) {
		failure, err = c.workFailure(ctx, *s)
		return err
	}
	err = c.Follow(ctx, snapshot, func() (bool, error) {
		queued := slices.ContainsFunc(snapshot.Messages, func(m api.Message) bool { return m.State == api.MessageQueued })
		atRest := s.Status == api.Idle || s.Status == api.Working && s.StatusGuessed
		if queued || !s.Finished && !atRest {
			return false, nil
		}
		err := judge()
		return s.Finished || failure != "", err
	})
	if err == nil && s.Status == api.Ended {
		failure = endFailure(*s)
		if failure == "" {
			err = judge()
		}
	}
	return failure, err
}

func endFailure(s api.Session) string {
	switch {
	case s.EndReason != api.Exited:
		return cmp.Or(s.Error, "the session was "+string(s.EndReason))
	case s.ExitCode != nil && *s.ExitCode != 0:
		return cmp.Or(s.Error, fmt.Sprint("its program exited with ", *s.ExitCode))
	}
	return ""
}

// workFailure reads the log, since a session's fields don't say which came
// last: a failure, or the message that made up for it.
func (c *Client) workFailure(ctx context.Context, s api.Session) (string, error) {
	if s.BudgetUSD > 0 && s.Usage.Cost() >= s.BudgetUSD {
		return fmt.Sprintf("the session has spent $%.4g of its budget of $%.4g", s.Usage.Cost(), s.BudgetUSD), nil
	}
	query := api.EventQuery{SessionID: s.ID, Reverse: true, Limit: 100, Types: []string{
		"message.settled", "turn.started", "turn.finished", "work.finished", "session.resumed",
	}}
	page, err := Retry(ctx, func() (api.EventPage, error) { return c.ReadEvents(ctx, query) })
	return lastFailure(s, page.Events), err
}

// lastFailure looks back as far as the last time that the agent was given work. The events are newest first.
func lastFailure(s api.Session, events []api.Event) string {
	var finish api.Outcome
	for _, event := range events {
		if event.Seq > s.Seq {
			continue
		}
		switch e := event.Payload.(type) {
		case api.WorkFinished:
			finish = cmp.Or(finish, e.Outcome)
			if finish == api.OutcomeCancelled {
				return "the turn was cancelled"
			}
		case api.TurnFinished:
			if e.Outcome == api.OutcomeFailed {
				return "the turn failed: " + e.Error
			}
			if e.Outcome == api.OutcomeCancelled && finish == "" {
				return "the turn was cancelled"
			}
		case api.MessageSettled:
			switch {
			case e.NoTurn: // It gave the agent no work.
				continue
			case e.State == api.MessageFailed:
				return "a message was not delivered: " + e.Error
			case e.State == api.MessageUncertain && s.Status != api.Ended: // A program may exit on the word, too soon to be heard.
				return "a message may not have been delivered: " + e.Error
			}
			return ""
		default:
			return ""
		}
	}
	return ""
}
