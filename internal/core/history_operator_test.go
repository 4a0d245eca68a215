package core

import (
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
	"github.com/andon/andon/internal/core/transition"
)

func errorOf[T any](_ T, err error) error { return err }

// step does one random thing. It chooses among the latest few sessions only, so that a lot happens to each.
func (h *history) step() error {
	present := h.unremovedIDs()
	s := h.replayed[oneOf(h, present[max(len(present)-4, 0):]...)]
	switch roll := h.IntN(100); {
	case s.ID == "" || roll < 2:
		return h.createSession()
	case roll < 4:
		return h.manage()
	case roll < 35:
		return h.request(s)
	case roll < 70:
		h.doTaskStep()
		return nil
	}
	return h.reportActivity(s)
}

func (h *history) createSession() error {
	request := api.NewSession{Agent: oneOf(h, "pi", "pi", "pi", "shell"), Prompt: oneOf(h, "", h.name()), Bead: oneOf(h, "", "b-1", "b-2")}
	if h.chance(3) {
		return errorOf(h.Races.Create(h.ctx, operator, api.NewRace{Prompt: h.name(), Bead: request.Bead, Entrants: []api.NewSession{{Agent: "pi"}, {Agent: request.Agent}}}))
	}
	request.Dispatched = request.Bead != "" && h.chance(2)
	return errorOf(h.CreateSession(h.ctx, operator, request))
}

// manage makes a request that is not about one session.
func (h *history) manage() error {
	return oneOf(h,
		func() error {
			return errorOf(h.Beads.SetDispatch(h.ctx, operator, api.Dispatch{Max: h.IntN(5)}, false))
		},
		func() error {
			return errorOf(h.RemoveRule(h.ctx, operator, oneOf(h, read(h, func(v store.View) ([]api.Rule, error) { return v.Escalations().Rules() })...).ID))
		},
		func() error {
			return errorOf(h.Fleet.Drain(h.ctx, operator, h.worker.info.ID, api.Drain{Draining: h.chance(2)}))
		},
		func() error {
			administrator := auth.Caller{Role: api.OperatorRole, Tenant: api.DefaultTenant, TokenID: "first"}
			require.NoError(h.t, h.db.Update(h.ctx, func(tx *store.Tx) error {
				return tx.Tokens().Save(store.Token{TokenInfo: api.TokenInfo{ID: administrator.TokenID}})
			}))
			token, err := h.Auth.CreateToken(h.ctx, administrator, "", api.NewToken{Role: api.ViewerRole})
			require.NoError(h.t, err)
			return errorOf(h.Auth.RevokeToken(h.ctx, administrator, token.ID))
		},
		func() error { h.prune(); return nil },
		func() error { h.passLease(); return nil },
		func() error { h.registerWorker(); return nil },
	)()
}

func (h *history) prune() {
	for _, id := range h.ids {
		h.allowRefusal(h.db.Erase(h.ctx, id))
	}
}

// request makes a random request on a session. Where the real request would wait for the worker, only its rule is applied.
func (h *history) request(s session.Session) error {
	ctx, id := h.ctx, s.ID
	request := func(rule transition.Rule) func() error {
		return func() error { return errorOf(transition.Request(ctx, h.db, operator, id, nil, rule)) }
	}
	checkpoint := func() api.Checkpoint {
		return read(h, func(v store.View) (api.Checkpoint, error) {
			return v.Checkpoints().Get(id, session.CheckpointID(id, 1+h.IntN(s.Timeline.Checkpoints+1)))
		})
	}
	comment := func() string {
		return oneOf(h, read(h, func(v store.View) ([]api.Comment, error) { return v.Sessions().Comments(id) })...).ID
	}
	respond := func() error {
		response := api.Response{Answer: api.Answer{Decision: oneOf(h, api.Approve, api.Approve, api.Deny, api.Reply), Text: "so"}}
		if response.Decision == api.Approve {
			response.Always = oneOf(h, "", api.SessionScope, api.RepoScope)
		}
		return errorOf(h.Respond(ctx, operator, oneOf(h, s.Waiting...).ID, response))
	}
	if len(s.Waiting) > 0 && h.chance(3) {
		return respond()
	}
	return oneOf(h,
		request(session.Session.Cancel), request(session.Session.Stop), request(session.Session.Resume), request(session.Session.Resume),
		request(func(s session.Session) (session.Change, error) { return s.QueueCheckpoint(api.OnRequest) }),
		request(func(s session.Session) (session.Change, error) { return s.Remove(api.RemoveOptions{}) }),
		func() error {
			if to := checkpoint(); to.ID != "" {
				return request(func(s session.Session) (session.Change, error) { return s.Rewind(to) })()
			}
			return nil
		},
		func() error {
			if at := checkpoint(); at.ID != "" && h.chance(2) {
				return errorOf(h.Fork(ctx, operator, id, api.NewFork{Checkpoint: at.ID}))
			}
			return nil
		},
		func() error {
			return errorOf(h.SendMessage(ctx, operator, id, api.NewMessage{Text: h.name(), Steer: h.chance(2)}))
		},
		func() error {
			return errorOf(h.Configure(ctx, operator, id, oneOf(h,
				api.Settings{Approvals: api.AutoApprove}, api.Settings{BudgetUSD: 2}, api.Settings{NoBudget: true}, api.Settings{Model: "m"})))
		},
		func() error { return errorOf(h.StartJob(ctx, operator, id, api.NewJob{Command: []string{"true"}})) },
		func() error { return errorOf(h.Land(ctx, operator, id, api.NewLanding{})) },
		func() error { return errorOf(h.Races.Pick(ctx, operator, s.Race, api.Pick{SessionID: id})) },
		func() error {
			return errorOf(h.Review.SaveComment(ctx, operator, id, oneOf(h, "", "", comment()), api.NewComment{Text: h.name()}))
		},
		func() error { return errorOf(h.Review.RemoveComment(ctx, operator, id, comment())) },
		func() error { return errorOf(h.Review.Send(ctx, operator, id, api.Review{})) },
		func() error {
			switch {
			case !s.Launched: // Both calls below would wait for the launch.
				return nil
			case h.chance(2):
				return h.Work.WriteFile(ctx, operator, id, "file", nil)
			}
			return h.Relay.Input(ctx, operator.Actor, h.name(), id, api.Input{Keys: "\r"})
		},
	)()
}
