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

// Notice is the JSON on the command's stdin.
type Notice struct {
	Reason     string          `json:"reason"`
	Message    string          `json:"message"` // one line, for people
	URL        string          `json:"url"`     // of the session in the workspace
	Session    api.Session     `json:"session"`
	Escalation *api.Escalation `json:"escalation,omitempty"`
}

var noticedTypes = []string{"escalation.opened", "work.finished", "session.ended"}

// noticeOf gives nil for an event that needs no notice, or needs one no longer.
func noticeOf(ctx context.Context, core *client.Client, event api.Event) (*Notice, error) {
	snapshot, err := core.Snapshot(ctx, event.SessionID)
	if err != nil && api.AsProblem(err).Status == http.StatusNotFound {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	s := snapshot.Session
	at, err := core.Info(ctx)
	if err != nil {
		return nil, err
	}
	notice := &Notice{
		Reason: ReasonFinished, Message: s.Title + ": Finished", Session: s, URL: at.URL + "/sessions?session=" + url.QueryEscape(s.ID),
	}
	switch e := event.Payload.(type) {
	case api.EscalationOpened:
		open := func(x api.Escalation) bool { return x.ID == e.ID && x.State == api.EscalationOpen }
		if i := slices.IndexFunc(snapshot.Escalations, open); i >= 0 {
			notice.Reason, notice.Message, notice.Escalation = ReasonEscalation, s.Title+": "+e.Title, &snapshot.Escalations[i]
			return notice, nil
		}
	case api.WorkFinished:
		if e.Outcome != api.OutcomeCancelled {
			return notice, nil
		}
	case api.SessionEnded:
		// Work that was finished before the exit has had its notice.
		if e.Reason == api.Exited && !s.Finished {
			if alerted, err := raisedAlert(ctx, core, event); alerted || err != nil {
				return nil, err
			}
			return notice, nil
		}
	}
	return nil, nil
}

// raisedAlert looks at the session's next event: an end and its alert are logged together.
func raisedAlert(ctx context.Context, core *client.Client, end api.Event) (bool, error) {
	next, err := core.ReadEvents(ctx, api.EventQuery{SessionID: end.SessionID, Cursor: end.Cursor, Limit: 1})
	if len(next.Events) == 0 {
		return false, err
	}
	_, opened := next.Events[0].Payload.(api.EscalationOpened)
	return opened, nil
}
