package mcp

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

const (
	defaultWait     = 50 * time.Second // Many MCP clients give up on a call after a minute.
	maxWait         = time.Hour
	defaultMessages = 10
)

// tools has one method for each MCP tool.
type tools struct {
	core        *client.Client
	defaultRepo string
}

type sessionInput struct {
	ID string `json:"id" jsonschema:"The session's whole id."`
}

type startInput struct {
	Agent     string  `json:"agent" jsonschema:"Such as claude, codex, pi or opencode."`
	Prompt    string  `json:"prompt,omitempty" jsonschema:"The task, which is needed unless there is a bead. The agent knows nothing of your conversation."`
	Bead      string  `json:"bead,omitempty" jsonschema:"The id of a ready bead to claim. The agent is given its text, and then any prompt."`
	Title     string  `json:"title,omitempty"`
	Repo      string  `json:"repo,omitempty" jsonschema:"The repository's absolute path. By default, yours."`
	Base      string  `json:"base,omitempty" jsonschema:"The branch or commit to start from. By default, the current commit of the repository's main checkout."`
	Model     string  `json:"model,omitempty"`
	BudgetUSD float64 `json:"budget_usd,omitempty" jsonschema:"The most that it may cost."`
}

func (t tools) start(ctx context.Context, in startInput) (summary, error) {
	if in.Prompt == "" && in.Bead == "" {
		return summary{}, api.Invalid(api.CodeBadRequest, "give a prompt or a bead")
	}
	info, err := t.core.Info(ctx)
	if err != nil {
		return summary{}, err
	}
	// Without an agent the core starts a shell, which would run the prompt as a command.
	in.Agent = cmp.Or(in.Agent, info.DefaultAgent)
	if in.Agent == "" {
		return summary{}, api.Invalid(api.CodeNoAgent, "name the agent, such as claude, codex, pi or opencode")
	}
	// For an agent's token, the core defaults to the repo of that agent's session, which is more reliable than the current folder.
	if !info.ForAgent() {
		in.Repo = cmp.Or(in.Repo, t.defaultRepo)
	}
	return summarizeResult(t.core.CreateSession(ctx, api.NewSession{
		Agent: in.Agent, Prompt: in.Prompt, Bead: in.Bead, Title: in.Title, Repo: in.Repo, Base: in.Base,
		Settings: api.Settings{Model: in.Model, BudgetUSD: in.BudgetUSD},
	}))
}

type sessionList struct {
	Sessions []summary `json:"sessions"`
}

func (t tools) list(ctx context.Context, _ struct{}) (list sessionList, err error) {
	sessions, err := t.core.Sessions(ctx)
	list.Sessions = make([]summary, len(sessions))
	for i, session := range sessions {
		list.Sessions[i] = summarize(session)
	}
	return list, err
}

type readInput struct {
	sessionInput
	Messages uint16 `json:"messages,omitempty" jsonschema:"How many of the latest messages to give. By default, 10."`
}

type readResult struct {
	Session  summary       `json:"session"`
	Messages []api.Message `json:"messages"`
}

func (t tools) read(ctx context.Context, in readInput) (readResult, error) {
	snapshot, err := t.core.Snapshot(ctx, in.ID)
	first := max(len(snapshot.Messages)-cmp.Or(int(in.Messages), defaultMessages), 0)
	return readResult{Session: summarize(snapshot.Session), Messages: snapshot.Messages[first:]}, err
}

type sendInput struct {
	sessionInput
	Text  string `json:"text"`
	Steer bool   `json:"steer,omitempty" jsonschema:"Break into the current turn."`
}

func (t tools) send(ctx context.Context, in sendInput) (api.Message, error) {
	return t.core.Send(ctx, in.ID, api.NewMessage{Text: in.Text, Steer: in.Steer})
}

type waitInput struct {
	sessionInput
	TimeoutSeconds uint16 `json:"timeout_seconds,omitempty" jsonschema:"By default 50, and 3600 at most."`
}

type waitResult struct {
	Outcome string  `json:"outcome" jsonschema:"succeeded, failed, or pending if the time ran out."`
	Failure string  `json:"failure,omitempty"`
	Reply   string  `json:"reply,omitempty" jsonschema:"The agent's last message, if it has answered."`
	Session summary `json:"session"`
}

func (t tools) wait(ctx context.Context, in waitInput) (waitResult, error) {
	snapshot, err := t.core.Snapshot(ctx, in.ID)
	if err != nil {
		return waitResult{}, err
	}
	timeout := cmp.Or(time.Duration(in.TimeoutSeconds)*time.Second, defaultWait)
	ctx, cancel := context.WithTimeout(ctx, min(timeout, maxWait))
	defer cancel()
	failure, err := t.core.AwaitWork(ctx, &snapshot)
	result := waitResult{Outcome: "succeeded", Session: summarize(snapshot.Session)}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		result.Outcome = "pending"
		err = nil
	case failure != "":
		result.Outcome = "failed"
		result.Failure = failure
	}
	if last := len(snapshot.Messages) - 1; last >= 0 && snapshot.Messages[last].Role == api.RoleAssistant {
		result.Reply = snapshot.Messages[last].Text
	}
	return result, err
}

type diffInput struct {
	sessionInput
	Path string `json:"path,omitempty" jsonschema:"One file, such as one whose patch was omitted for its size."`
}

func (t tools) diff(ctx context.Context, in diffInput) (api.Diff, error) {
	return t.core.Diff(ctx, in.ID, in.Path)
}

func (t tools) cancel(ctx context.Context, in sessionInput) (summary, error) {
	return summarizeResult(t.core.Cancel(ctx, in.ID))
}

func (t tools) stop(ctx context.Context, in sessionInput) (summary, error) {
	return summarizeResult(t.core.Stop(ctx, in.ID))
}
