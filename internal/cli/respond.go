package cli

import (
	"context"
	"net/http"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/render"
	"github.com/andon/andon/internal/cli/resolve"
)

const escalationIDHelp = `

ID names an open escalation: an approval, a question or an alert. Give the start
of its id, or of its session's id if the session has only one. In a script, use
the escalation's id, because the session may already have a different one open.
Only the first answer counts.`

func respond(ctx context.Context, a *app, prefix string, response api.Response) error {
	open, err := fetchOpenEscalations(ctx, a)
	if err != nil {
		return err
	}
	id, err := resolve.EscalationID(open, prefix)
	if err != nil {
		return err
	}
	closed, err := a.core.Respond(ctx, id, response)
	switch {
	case err == nil:
		printClosed(a, closed)
	case api.AsProblem(err).Status == http.StatusNotFound:
		return api.NotFound(codeNothingWaits, "nothing that waits has an id, or a session's, that starts with %q", prefix).
			WithHint("`andon inbox` lists what does")
	}
	if closed.InTerminal {
		a.out.Notef("that only clears it from the inbox\n%s", render.EscalationHint(closed))
	}
	return err
}

func fetchOpenEscalations(ctx context.Context, a *app) ([]api.Escalation, error) {
	if err := a.connect(); err != nil {
		return nil, err
	}
	return a.core.Escalations(ctx, api.EscalationOpen)
}
