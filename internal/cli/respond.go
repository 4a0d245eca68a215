package cli

import (
	"context"
	"net/http"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/render"
	"github.com/andon/andon/internal/cli/resolve"
)

const escalationIDHelp = `

ID is the start of an open escalation's id, or of the id of a session that has
only one. In a script, use the escalation's id, because the session may have
moved on to its next one. The first answer wins.`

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
