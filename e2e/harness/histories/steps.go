package main

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core"
)

// minSessions is the least number of sessions that a history keeps, not counting the marker.
const minSessions = 4

// play takes random steps, whether or not the session's state allows them. The core refuses those that it does not.
func play(ctx context.Context, w *worker, d dice, steps int) error {
	select {
	case <-w.markerDone: // the marker has started
	case <-ctx.Done():
	}
	for step := 0; ; step++ {
		now, err := w.awaitIdle(ctx)
		if err != nil || step == steps {
			return err
		}
		name := strconv.Itoa(step)
		sessions := slices.DeleteFunc(slices.Clone(now.Sessions), func(s api.Session) bool { return s.ID == w.marker })
		switch {
		case len(sessions) < minSessions:
			err = create(ctx, w.core, d, name)
		case d.flip():
			err = request(ctx, w.core, d, oneOf(d, sessions...))
		default:
			err = w.reportActivity(ctx, d, oneOf(d, sessions...), name)
		}
		if err != nil && api.AsProblem(err).Status == http.StatusInternalServerError {
			return err
		}
	}
}

func create(ctx context.Context, c *core.Core, d dice, name string) error {
	agent := api.NewSession{Agent: "pi", Settings: api.Settings{Model: "m", BudgetUSD: 2, Approvals: oneOf(d, "", api.AutoApprove)}}
	if d.IntN(4) == 0 {
		return errorOf(c.Races.Create(ctx, operator, api.NewRace{Prompt: "Go", Entrants: []api.NewSession{agent, agent}}))
	}
	return errorOf(c.CreateSession(ctx, operator, oneOf(d,
		agent,
		api.NewSession{Agent: "pi", Bead: "shop-" + name, Title: oneOf(d, "", "", "Mine"), Dispatched: d.flip()},
		api.NewSession{Agent: "pi", Bead: "shop-" + name, MaySpawn: true},
		api.NewSession{Command: []string{"make", "all"}},
		api.NewSession{Labels: map[string]string{"gpu": "yes"}},
	)))
}

// request makes one of the operator's requests.
func request(ctx context.Context, c *core.Core, d dice, s api.Session) error {
	settings := api.Settings{Approvals: oneOf(d, "", api.AskHuman, api.AutoApprove), BudgetUSD: float64(d.IntN(3))}
	settings.NoBudget = settings.BudgetUSD == 0 && d.flip()
	requests := []func() error{
		func() error { return errorOf(c.SendMessage(ctx, operator, s.ID, api.NewMessage{Text: "Go on"})) },
		func() error { return errorOf(c.Cancel(ctx, operator, s.ID)) },
		func() error { return errorOf(c.Stop(ctx, operator, s.ID)) },
		func() error { return errorOf(c.Configure(ctx, operator, s.ID, settings)) },
		func() error { return errorOf(c.Land(ctx, operator, s.ID, api.NewLanding{})) },
		func() error {
			return errorOf(c.Checkpoints.Rewind(ctx, operator, s.ID, api.NewRewind{Checkpoint: s.ID + "-1"}))
		},
	}
	if s.Status == api.Ended {
		requests = append(requests[4:],
			func() error { return errorOf(c.Resume(ctx, operator, s.ID)) },
			func() error { return errorOf(c.Remove(ctx, operator, s.ID, api.RemoveOptions{})) },
		)
	}
	if s.Checkpoint != "" && d.IntN(8) == 0 {
		requests = append(requests, func() error { return errorOf(c.Fork(ctx, operator, s.ID, api.NewFork{})) })
	}
	if s.Race != "" {
		requests = append(requests, func() error { return errorOf(c.Races.Pick(ctx, operator, s.Race, api.Pick{SessionID: s.ID})) })
	}
	if len(s.Waiting) > 0 {
		response := api.Response{Answer: api.Answer{Decision: oneOf(d, api.Approve, api.Deny)}}
		requests = append(requests, func() error { return errorOf(c.Respond(ctx, operator, s.Waiting[0].ID, response)) })
	}
	return oneOf(d, requests...)()
}

// reportActivity reports what a session's agent might do by itself.
func (w *worker) reportActivity(ctx context.Context, d dice, s api.Session, name string) error {
	resumes, err := w.core.Query.Events(ctx, api.EventQuery{SessionID: s.ID, Types: []string{"session.resumed"}})
	if err != nil {
		return err
	}
	finished := api.TurnFinished{Outcome: oneOf(d, api.OutcomeCompleted, api.OutcomeFailed, api.OutcomeCancelled)}
	usage := api.Usage{InputTokens: 7, OutputTokens: 3, CostUSD: oneOf(d, nil, new(0.0), new(0.1))}
	escalation := api.Request{ID: name, Kind: oneOf(d, api.Approval, api.Question, api.Alert), Title: "May I?"}
	events := oneOf(d,
		[]api.Payload{api.TurnStarted{}, api.ToolStarted{ID: name, Title: "make"}},
		[]api.Payload{api.TurnStarted{}, api.MessageCreated{ID: name, Role: api.RoleAssistant, Text: "Done"}, finished},
		[]api.Payload{finished, saved(d, api.AfterTurn)},
		[]api.Payload{api.UsageAdded{Usage: usage}, api.ModelChanged{Model: name}},
		[]api.Payload{api.StatusChanged{Status: oneOf(d, api.Working, api.Idle, api.Prompting), Guessed: d.flip()}},
		[]api.Payload{api.EscalationOpened{Request: escalation}},
		[]api.Payload{api.WorktreeChanged{Changes: api.Changes{Files: d.IntN(3), Additions: d.IntN(9)}}},
		[]api.Payload{api.ConflictsChanged{Conflicts: oneOf(d, nil, []api.Clash{{Paths: []string{"a"}}})}},
		[]api.Payload{api.SessionEnded{Reason: oneOf(d, api.Exited, api.Lost), ExitCode: oneOf(d, nil, new(0), new(3))}},
	)
	return w.core.Scheduler.Report(ctx, w.self, api.Report{RunRef: api.RunRef{SessionID: s.ID, Run: 1 + len(resumes.Events)}, Events: events})
}

func errorOf[T any](_ T, err error) error { return err }
