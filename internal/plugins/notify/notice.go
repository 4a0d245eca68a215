package notify

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// The reasons for a notice.
const (
	ReasonEscalation = "escalation"
	ReasonFinished   = "finished"
)

// Notice is what the command reads from its stdin, as JSON.
type Notice struct {
	Reason     string          `json:"reason"`
	Message    string          `json:"message"` // one line, for people
	URL        string          `json:"url"`     // the session's page in the web UI
	Session    api.Session     `json:"session"`
	Escalation *api.Escalation `json:"escalation,omitempty"`
}

// noticeEvents are the events that can cause a notice.
var noticeEvents = []string{"escalation.opened", "work.finished", "session.ended"}

// noticeFor returns the notice for an event. It returns nil if the event needs none, or no longer needs one.
func noticeFor(ctx context.Context, core *client.Client, event api.Event) (*Notice, error) {
	snapshot, err := core.Snapshot(ctx, event.SessionID)
	if err != nil && api.AsProblem(err).Status == http.StatusNotFound {
		return nil, nil // The session has been removed.
	}
	if err != nil {
		return nil, err
	}
	info, err := core.Info(ctx)
	if err != nil {
		return nil, err
	}
	s := snapshot.Session
	sessionURL := info.URL + "/sessions?session=" + url.QueryEscape(s.ID)
	finished := &Notice{Reason: ReasonFinished, Message: s.Title + ": Finished", URL: sessionURL, Session: s}

	switch payload := event.Payload.(type) {
	case api.EscalationOpened:
		isStillOpen := func(e api.Escalation) bool { return e.ID == payload.ID && e.State == api.EscalationOpen }
		if i := slices.IndexFunc(snapshot.Escalations, isStillOpen); i >= 0 {
			return &Notice{Reason: ReasonEscalation, Message: s.Title + ": " + payload.Title, URL: sessionURL, Session: s, Escalation: &snapshot.Escalations[i]}, nil
		}
	case api.WorkFinished:
		if payload.Outcome != api.OutcomeCancelled {
			return finished, nil
		}
	case api.SessionEnded:
		// If the work was finished before the exit, a notice has been sent already.
		if payload.Reason == api.Exited && !s.Finished {
			if alerted, err := raisedAlert(ctx, core, event); alerted || err != nil {
				return nil, err // An alert gets a notice of its own.
			}
			return finished, nil
		}
	}
	return nil, nil
}

// raisedAlert reports whether a session's end opened an alert. The end and its alert are logged together, so the
// alert would be the session's next event.
func raisedAlert(ctx context.Context, core *client.Client, end api.Event) (bool, error) {
	next, err := core.ReadEvents(ctx, api.EventQuery{SessionID: end.SessionID, Cursor: end.Cursor, Limit: 1})
	if len(next.Events) == 0 {
		return false, err
	}
	_, opened := next.Events[0].Payload.(api.EscalationOpened)
	return opened, nil
}
