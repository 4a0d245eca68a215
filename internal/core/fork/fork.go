// Package fork works out what a fork gets from its origin, the session that it
// starts from: the settings, the files, and either the conversation or a written
// summary of it. It runs in the core, and does no I/O. Start reading at Inherit.
package fork

import (
	"cmp"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

const titleSuffix = " (fork)"

// Inherit fills in the fields that a fork's request leaves out with the values of its origin.
func Inherit(origin session.Session, r api.NewSession) (api.NewSession, error) {
	if r.Base != "" || r.Repo != "" && r.Repo != origin.Repo || r.Worktree != nil && !*r.Worktree {
		return r, api.Invalid(api.CodeBadFork, "a fork has a worktree of its own, with the repo and the base of its origin").
			WithHint("leave out repo, base and worktree")
	}
	if r.Agent == "" && len(r.Command) == 0 {
		r.Command = origin.Command
		if len(r.Command) == 0 {
			r.Agent = origin.Agent
		}
	}
	// Another agent may not support the origin's budget or model.
	if strings.EqualFold(r.Agent, origin.Agent) {
		if !r.NoBudget {
			r.BudgetUSD = cmp.Or(r.BudgetUSD, origin.BudgetUSD)
		}
		if origin.Can(api.CanModel) {
			r.Model = cmp.Or(r.Model, origin.Model)
		}
	}
	r.Runtime = cmp.Or(r.Runtime, origin.Runtime)
	if r.Runtime == origin.Runtime {
		r.Image = cmp.Or(r.Image, origin.Image)
	}
	if r.Labels == nil {
		r.Labels = origin.Labels
	}
	r.Offline = r.Offline || origin.Spec.Offline && r.Runtime != api.DefaultRuntime
	r.Repo = origin.Repo
	r.Approvals = cmp.Or(r.Approvals, origin.Approvals)
	r.Cols = cmp.Or(r.Cols, origin.Spec.Cols)
	r.Rows = cmp.Or(r.Rows, origin.Spec.Rows)
	r.Title = cmp.Or(r.Title, session.Headline(strings.TrimSuffix(origin.Title, titleSuffix))+titleSuffix)
	return r, nil
}

// Source describes how a fork starts from a checkpoint of its origin.
// canLoadHistory says whether the fork's agent can continue the origin's conversation.
func Source(origin session.Session, checkpoint api.Checkpoint, canLoadHistory bool) api.Fork {
	source := api.Fork{SessionID: origin.ID, Checkpoint: checkpoint.ID, Commit: checkpoint.Commit, Worker: origin.Worker, LeftOut: checkpoint.LeftOut}
	// An agent's history has only finished turns. For a checkpoint in the middle
	// of a turn, the history would lack the message that started that turn.
	source.History = canLoadHistory && origin.Can(api.CanHistory) && !checkpoint.MidTurn
	if source.History {
		source.Mark = checkpoint.Conversation.Mark
	}
	return source
}
