package session

import (
	"cmp"
	"strings"

	"github.com/andon/andon/api"
)

// Inherit fills in what a fork's request leaves out from the session that it comes from.
func (s Session) Inherit(r api.NewSession) (api.NewSession, error) {
	if r.Base != "" || r.Repo != "" && r.Repo != s.Repo || r.Worktree != nil && !*r.Worktree {
		return r, api.Invalid(api.CodeBadFork, "a fork has a worktree of its own, with the repo and the base of its origin").
			WithHint("leave out repo, base and worktree")
	}
	if r.Agent == "" && len(r.Command) == 0 {
		r.Command = s.Command
		if len(r.Command) == 0 {
			r.Agent = s.Agent
		}
	}
	if strings.EqualFold(r.Agent, s.Agent) {
		if !r.NoBudget {
			r.BudgetUSD = cmp.Or(r.BudgetUSD, s.BudgetUSD)
		}
		if s.Can(api.CanModel) {
			r.Model = cmp.Or(r.Model, s.Model)
		}
	}
	r.Runtime = cmp.Or(r.Runtime, s.Runtime)
	if r.Runtime == s.Runtime {
		r.Image = cmp.Or(r.Image, s.Image)
	}
	if r.Labels == nil {
		r.Labels = s.Labels
	}
	r.Offline = r.Offline || s.Spec.Offline && r.Runtime != api.DefaultRuntime
	r.Repo, r.Approvals = s.Repo, cmp.Or(r.Approvals, s.Approvals)
	r.Cols, r.Rows = cmp.Or(r.Cols, s.Spec.Cols), cmp.Or(r.Rows, s.Spec.Rows)
	r.Title = cmp.Or(r.Title, headline(strings.TrimSuffix(s.Title, forkSuffix))+forkSuffix)
	return r, nil
}

const forkSuffix = " (fork)"

// ForkAt says how a session starts from a checkpoint. resumes says whether its agent can take up another's history.
func (s Session) ForkAt(at api.Checkpoint, resumes bool) api.Fork {
	fork := api.Fork{SessionID: s.ID, Checkpoint: at.ID, Commit: at.Commit, Worker: s.Worker, LeftOut: at.LeftOut}
	// A history has whole turns only, and would lack what the agent was asked to do.
	fork.History = resumes && s.Can(api.CanHistory) && !at.MidTurn
	if fork.History {
		fork.Mark = at.Conversation.Mark
	}
	return fork
}
