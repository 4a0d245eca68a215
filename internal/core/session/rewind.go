package session

import (
	"cmp"
	"slices"

	"github.com/andon/andon/api"
)

var errRewinding = api.Conflict(api.CodeRewinding, "the session is being rewound").WithHint("try again once that has ended")

// pendingRewind is a rewind that has been requested and has not ended.
type pendingRewind struct {
	api.RewindRequested
	Seq  int64  `json:"seq"`            // the seq of the RewindRequested event
	Undo string `json:"undo,omitempty"` // set once the rewind has started
}

// Rewind queues a task that restores the session to one of its checkpoints.
func (s Session) Rewind(to api.Checkpoint) (Change, error) {
	if err := s.checkHasCheckpoints(); err != nil {
		return Change{}, err
	}
	switch {
	case s.Rewinding:
		return Change{}, errRewinding
	case s.Landing.UnderWay():
		return Change{}, api.Conflict(api.CodeAlreadyLanding, "the session is landing").WithHint("wait for that to end")
	case s.InTurn || len(s.Outbox) > 0 || s.Status == api.Queued || s.Status == api.Starting:
		return Change{}, api.Conflict(api.CodeTurnUnderWay, "the agent is still working").WithHint("wait for its turn to end, cancel that, or fork the session")
	}
	request := api.RewindRequested{Checkpoint: to.ID, Files: to.Saved}
	if s.Can(api.CanHistory) {
		request.Conversation = &to.Conversation
	}
	return s.Record(request).queue(api.Work{Rewind: &request}), nil
}

// onRewound records the end of a rewind. It fills in the fields that the worker does not know.
func (c Change) onRewound(e api.Rewound) Change {
	s := c.next
	r := s.Timeline.Rewind
	e.Checkpoint = r.Checkpoint
	e.Undo = r.Undo
	e.Kept = append([]string{}, e.Kept...)
	e.Conversation = e.Conversation && r.Conversation != nil
	e.TakenBack = append([]api.Stretch{}, s.TakenBack...)
	switch {
	case e.Conversation:
		e.TakenBack = slices.Concat(r.Conversation.TakenBack, []api.Stretch{{After: r.Conversation.Seq, Through: r.Seq}})
		c = c.withdraw(causedBy(api.CauseFailed))
	case !s.IsPlain():
		e.Notice = cmp.Or(e.Notice, s.Agent+" can't take its conversation back, so it still remembers what came after the checkpoint")
	}
	return c.record(e)
}
