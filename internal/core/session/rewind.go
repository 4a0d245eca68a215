package session

import (
	"cmp"
	"slices"

	"github.com/andon/andon/api"
)

var errRewinding = api.Conflict(api.CodeRewinding, "the session is being rewound").WithHint("try again once that has ended")

// rewind is one that is under way.
type rewind struct {
	api.RewindRequested
	Seq  int64  `json:"seq"`
	Undo string `json:"undo,omitempty"`
}

// Rewind puts the session back to one of its checkpoints.
func (s Session) Rewind(to api.Checkpoint) (Change, error) {
	if err := s.checkTimeline(); err != nil {
		return Change{}, err
	}
	switch {
	case s.Rewinding:
		return Change{}, errRewinding
	case s.Landing.UnderWay():
		return Change{}, api.Conflict(api.CodeAlreadyLanding, "the session is landing").WithHint("wait for that to end")
	case s.InTurn || len(s.Outbox) > 0 || s.Status == api.Queued || s.Status == api.Starting:
		return Change{}, api.Conflict(api.CodeTurnUnderWay, "the agent is at work").WithHint("wait for its turn to end, cancel that, or fork the session")
	}
	request := api.RewindRequested{Checkpoint: to.ID, Files: to.Saved}
	if s.Can(api.CanHistory) {
		request.Conversation = &to.Conversation
	}
	return s.Record(request).then(api.Work{Rewind: &request}), nil
}

// rewound completes what the worker said.
func (c Change) rewound(e api.Rewound) Change {
	s, r := c.next, c.next.Timeline.Rewind
	e.Checkpoint, e.Undo, e.Kept = r.Checkpoint, r.Undo, append([]string{}, e.Kept...)
	e.Conversation, e.TakenBack = e.Conversation && r.Conversation != nil, append([]api.Stretch{}, s.TakenBack...)
	switch {
	case e.Conversation:
		e.TakenBack = slices.Concat(r.Conversation.TakenBack, []api.Stretch{{After: r.Conversation.Seq, Through: r.Seq}})
		c = c.withdraw(causedBy(api.CauseFailed))
	case !s.IsPlain():
		e.Notice = cmp.Or(e.Notice, s.Agent+" can't take its conversation back, so it still remembers what came after the checkpoint")
	}
	return c.record(e)
}

func (s Session) applyRewind(event api.Event) (Session, bool) {
	t := &s.Timeline
	switch e := event.Payload.(type) {
	case api.RewindRequested:
		t.Rewind = &rewind{RewindRequested: e, Seq: event.Seq}
	case api.RewindStarted:
		started := *t.Rewind
		started.Undo = e.Undo
		t.Rewind = &started
	case api.Rewound:
		s.Checkpoint, s.TakenBack, s.Rewound = e.Checkpoint, e.TakenBack, &e
		// The checkpoint has the conversation of its own time, which this agent may have left behind.
		t.Files, t.SavedTurns, t.Talked = t.Rewind.Files, s.Turns, !e.Conversation && !s.IsPlain()
		if e.Conversation {
			t.Conversation = api.Conversation{Seq: event.Seq, TakenBack: e.TakenBack, Mark: t.Rewind.Conversation.Mark}
			t.MidTurn, t.Astray = false, true
		}
		t.Rewind = nil
	case api.RewindFailed:
		t.Rewind = nil
	default:
		return s, false
	}
	s.Rewinding = t.Rewind != nil
	return s, true
}
