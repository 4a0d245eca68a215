package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/render"
)

// cancelTimeout is how long to wait for an agent to end its turn.
const cancelTimeout = 30 * time.Second

func cancelCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "cancel ID...",
		Short: "Interrupt sessions' current turns, and drop their queued messages",
		Long: `Interrupt each session's current turn, and drop its queued messages. Wait until
the turn has ended, and fail if the agent is still working after 30 seconds.`,
		Example:           "  andon cancel 3f",
		Args:              requiredArgs(missingSessionMessage),
		ValidArgsFunction: a.completeIDs,
		RunE: a.run(func(ctx context.Context, args []string) error {
			sessions, err := a.findSessions(ctx, args)
			if err != nil {
				return err
			}
			cancel := startAll(sessions, func(s api.Session) (cancelResult, error) { return cancelWork(ctx, a, s.ID) })
			return forEachSession(a, sessions, cancel, cancelText)
		}),
	}
}

// cancelResult is a session after a cancel. Its JSON has only the session's fields.
type cancelResult struct {
	api.Session
	betweenTurns bool // the agent was working on something that is not a turn
}

func cancelText(s cancelResult) string {
	switch {
	case s.betweenTurns:
		return "interrupted between turns, where it was compacting or preparing a prompt"
	case s.StatusGuessed && s.Status != api.Ended:
		return "interrupt sent" // The session's program does not report whether it stopped.
	case s.LastTurn != nil && s.LastTurn.Outcome != api.OutcomeCancelled:
		return "its turn had already ended"
	}
	return "cancelled"
}

// cancelWork returns once the agent has stopped, whether it was in a turn or working between turns.
func cancelWork(ctx context.Context, a *app, id string) (cancelResult, error) {
	before, err := a.core.Snapshot(ctx, id)
	if err != nil {
		return cancelResult{}, err
	}
	session, err := cancelTurn(ctx, a, before)
	if err != nil || !worksBetweenTurns(before.Session) || !worksBetweenTurns(session) {
		return cancelResult{Session: session}, err
	}
	ctx, stop := context.WithTimeout(ctx, cancelTimeout)
	defer stop()
	for _, err := range a.core.Subscribe(ctx, api.EventQuery{SessionID: id, Cursor: before.Cursor, Types: []string{"session.status", "session.ended"}}) {
		if errors.Is(err, context.DeadlineExceeded) {
			break
		}
		if err != nil {
			return cancelResult{}, err
		}
		after, err := a.core.Snapshot(ctx, id)
		if err != nil || after.Session.Status != api.Working {
			return cancelResult{Session: after.Session, betweenTurns: true}, err
		}
	}
	return cancelResult{}, stuckAgentError(session, "the agent is still working")
}

// worksBetweenTurns reports whether an agent is busy although its last turn has ended, as when it compacts its
// context.
func worksBetweenTurns(s api.Session) bool {
	return s.Status == api.Working && !s.StatusGuessed && s.LastTurn != nil
}

// cancelTurn cancels a session's current turn, if it has one, and returns the session once that turn has ended.
func cancelTurn(ctx context.Context, a *app, before api.Snapshot) (api.Session, error) {
	id := before.Session.ID
	boundaries := []string{"turn.started", "turn.finished", "session.ended"}
	last, err := a.core.ReadEvents(ctx, api.EventQuery{SessionID: id, Reverse: true, Limit: 1, Types: boundaries})
	if err != nil {
		return api.Session{}, err
	}
	session, err := a.core.Cancel(ctx, id)
	// On a full disk the end of the turn is not logged, and only the response reports it.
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
			return session, stuckAgentError(session, "the agent has not ended its turn")
		}
		if err != nil {
			return session, err
		}
		if event.Seq > last.Events[0].Seq {
			after, err := a.core.Snapshot(ctx, id)
			if finished, ok := event.Payload.(api.TurnFinished); ok {
				after.Session.LastTurn = &finished // A steering message may already have started the next turn.
			}
			return after.Session, err
		}
	}
	return session, ctx.Err()
}

func stuckAgentError(s api.Session, cause string) error {
	return api.Failure(codeAgentStuck, "%s after %s", cause, cancelTimeout).
		WithHint("look with `%s`, or end it with `andon stop %s`", render.InspectCommand(s), s.ID)
}
