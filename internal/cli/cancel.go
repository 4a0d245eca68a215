package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

// cancelTimeout is how long an agent gets to end its turn.
const cancelTimeout = 30 * time.Second

func (a *app) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "cancel ID...",
		Short:             "Interrupt sessions' current turns, and drop their queued messages",
		Example:           "  andon cancel 3f",
		Args:              atLeast(aSession),
		ValidArgsFunction: a.completeIDs,
		RunE: a.run(func(ctx context.Context, args []string) error {
			sessions, err := a.findAll(ctx, args)
			if err != nil {
				return err
			}
			cancel := together(sessions, func(s api.Session) (api.Session, error) { return a.cancelTurn(ctx, s.ID) })
			return each(a, sessions, cancel, cancelText)
		}),
	}
}

func cancelText(s api.Session) string {
	switch {
	case s.StatusGuessed && s.Status != api.Ended:
		return "interrupt sent" // Its program does not say whether it stopped.
	case s.LastTurn != nil && s.LastTurn.Outcome != api.OutcomeCancelled:
		return "its turn had already ended"
	}
	return "cancelled"
}

// cancelTurn returns the session once the turn that it was in, if any, has ended.
func (a *app) cancelTurn(ctx context.Context, id string) (api.Session, error) {
	before, err := a.core.Snapshot(ctx, id)
	if err != nil {
		return api.Session{}, err
	}
	boundaries := []string{"turn.started", "turn.finished", "session.ended"}
	last, err := a.core.ReadEvents(ctx, api.EventQuery{SessionID: id, Reverse: true, Limit: 1, Types: boundaries})
	if err != nil {
		return api.Session{}, err
	}
	session, err := a.core.Cancel(ctx, id)
	// On a full disk, only the answer tells of the end of the turn.
	if err != nil || len(last.Events) == 0 || session.LastTurn != nil {
		return session, err
	}
	if _, inTurn := last.Events[0].Payload.(api.TurnStarted); !inTurn {
		return session, nil
	}
	ctx, stop := context.WithTimeout(ctx, cancelTimeout)
	defer stop()
	for event, err := range a.core.Subscribe(ctx, api.EventQuery{SessionID: id, Cursor: before.Cursor, Types: boundaries[1:]}) {
		if errors.Is(err, context.DeadlineExceeded) {
			return session, fmt.Errorf("the agent has not ended its turn after %s\nlook with `andon attach %s`, or end it with `andon stop %[2]s`", cancelTimeout, id)
		}
		if err != nil {
			return session, err
		}
		if event.Seq > last.Events[0].Seq {
			after, err := a.core.Snapshot(ctx, id)
			if finished, ok := event.Payload.(api.TurnFinished); ok {
				after.Session.LastTurn = &finished // A message that had steered it may have begun the next.
			}
			return after.Session, err
		}
	}
	return session, ctx.Err()
}
