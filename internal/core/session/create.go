package session

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/andon/andon/api"
)

// CreateOptions holds the facts about a new session that come from the core, and not from the request.
type CreateOptions struct {
	PromptID string         // the id for the first message, if there is one
	Agent    *api.AgentInfo // nil if no worker has reported the agent
	Parent   *Session       // set if the request comes from that session's agent
	Fork     *api.Fork
	Race     string

	BuiltinAgents []BuiltinAgent
}

// Create returns the change that creates a session and queues its start.
func Create(request api.NewSession, options CreateOptions) (Change, error) {
	if err := cmp.Or(validateNew(request), CheckTitle(request.Title), checkAgent(request, options.Agent), checkSpawn(request, options)); err != nil {
		return Change{}, err
	}
	spec := api.SessionCreated{
		Agent:      strings.ToLower(cmp.Or(request.Agent, api.DefaultAgent)),
		Command:    request.Command,
		Protocol:   api.ProtocolTerminal,
		Runtime:    cmp.Or(request.Runtime, api.DefaultRuntime),
		Image:      request.Image,
		Offline:    request.Offline,
		Labels:     request.Labels,
		Repo:       request.Repo,
		Base:       request.Base,
		Worktree:   request.Worktree == nil || *request.Worktree,
		EnvNames:   slices.Sorted(maps.Keys(request.Env)),
		Size:       api.Size{Cols: cmp.Or(request.Cols, api.DefaultCols), Rows: cmp.Or(request.Rows, api.DefaultRows)},
		Settings:   request.Settings,
		MaySpawn:   request.MaySpawn,
		Bead:       request.Bead,
		Dispatched: request.Dispatched,
		Fork:       options.Fork,
		Race:       options.Race,
	}
	spec.Approvals = cmp.Or(spec.Approvals, api.AskHuman)
	if options.Agent != nil {
		spec.Protocol = options.Agent.Protocol
	}
	if options.Parent != nil {
		spec.Parent = options.Parent.ID
	}
	if len(spec.Command) > 0 {
		spec = withAgentOfCommand(spec, options.BuiltinAgents)
	}
	spec.Title = TitleOf(request.Title, request.Prompt, spec.Agent+" in "+filepath.Base(spec.Repo))

	if spec.Bead != "" {
		spec.Untitled = oneLine(request.Title) == ""
		spec.Title = cmp.Or(oneLine(request.Title), spec.Bead)
		// An agent gets the prompt after the bead's text. A shell never gets that text, so its prompt stays the first message.
		if !request.IsPlain() {
			spec.Note = request.Prompt
			request.Prompt = ""
		}
	}

	change := Session{}.Record(spec)
	if request.Prompt != "" {
		change = change.record(api.MessageCreated{ID: options.PromptID, Role: api.RoleUser, Text: request.Prompt})
	}
	return change.queueStart(), nil
}

// queueStart queues the start of the session's run. For an entrant that does not know
// its race's commit yet, it first queues the task that finds that commit.
func (c Change) queueStart() Change {
	s := c.next
	if s.Race != "" && !s.Entrant.Pinned {
		return c.queue(api.Work{Pin: &s.Spec})
	}
	work := &api.StartWork{SessionCreated: s.Spec, SpentUSD: s.Usage.Cost(), Claimed: s.Assignment != nil, Briefed: s.Briefed}
	work.Settings = api.Settings{Approvals: s.Approvals, BudgetUSD: s.BudgetUSD}
	if s.Can(api.CanModel) || !s.EverLaunched {
		work.Model = s.Model
	}
	if s.Run == 1 && len(s.Outbox) > 0 && (s.Bead == "" || s.IsPlain()) {
		work.Prompt = &api.Delivery{MessageID: s.Outbox[0].ID, Handover: s.Fork != nil && !s.Fork.History && !s.IsPlain()}
	}
	if s.Fork != nil {
		work.Beside = s.Fork.Worker
	}
	if s.Timeline.NeedsHistoryReset {
		work.Mark = &s.Timeline.Conversation.Mark
	}
	return c.queue(api.Work{Start: work})
}

// isBeadID reports whether id has the form of a bead's id. In particular, bd can't mistake it for a flag.
func isBeadID(id string) bool {
	isInvalid := func(char rune) bool {
		return !unicode.In(char, unicode.L, unicode.N) && !strings.ContainsRune("_.:-", char)
	}
	return !strings.ContainsFunc(id, isInvalid) && strings.IndexAny(id, ".:-") != 0
}

func validateNew(r api.NewSession) error {
	switch {
	case r.Agent != "" && len(r.Command) > 0:
		return api.Invalid(api.CodeAgentAndCommand, "a session runs an agent or a command, not both")
	case len(r.Command) > 0 && r.Command[0] == "":
		return api.Invalid(api.CodeBadCommand, "the command's program is empty")
	case hasNUL(r.Command...) || hasNUL(r.Repo, r.Base, r.Agent):
		return api.Invalid(api.CodeBadText, "the repo, base, agent and command can't hold a NUL character")
	case r.Bead != "" && !isBeadID(r.Bead):
		return api.Invalid(api.CodeUnknownBead, "%.60q is not the id of a bead", r.Bead)
	case r.Dispatched && r.Bead == "":
		return api.Invalid(api.CodeUnknownBead, "a dispatched session needs a bead")
	case r.Base != "" && r.Worktree != nil && !*r.Worktree:
		return api.Invalid(api.CodeBaseWithoutWorktree, "a base needs a worktree to be checked out in").
			WithHint("leave out the base, or let the session have a worktree")
	}
	if err := cmp.Or(validateEnv(r.Env), validateEnv(r.CallerEnv)); err != nil || r.Prompt == "" {
		return err
	}
	return validateMessage(r.Prompt)
}

func validateEnv(env map[string]string) error {
	for name, value := range env {
		if name == "" || strings.Contains(name, "=") || hasNUL(name, value) {
			// What follows an = may be a secret, so the message stops before it.
			name, _, _ = strings.Cut(name, "=")
			return api.Invalid(api.CodeBadEnv, "the variable %.60q can't be set: a name is not empty and has no =, and nothing holds a NUL", name)
		}
	}
	return nil
}

// checkAgent refuses the settings that the session's program would ignore.
func checkAgent(r api.NewSession, agent *api.AgentInfo) error {
	switch {
	case len(r.Command) > 0:
		return r.Check("a plain command", nil)
	case agent != nil:
		return r.Check(agent.Name, agent.Capabilities)
	}
	return nil
}

// checkSpawn limits the sessions that an agent may start, so that it can't avoid
// asking for approval by starting a session that never asks.
func checkSpawn(r api.NewSession, options CreateOptions) error {
	refuse := func(why string) error { return api.Forbidden("a session that an agent starts %s", why) }
	switch parent := options.Parent; {
	case parent == nil:
		return nil
	case !parent.MaySpawn:
		return api.Forbidden("this session may not start others").WithHint("the operator can start a new session that may, with `andon new --may-spawn`")
	case len(r.Command) > 0 || options.Agent == nil || !options.Agent.Asks || r.Approvals == api.AutoApprove:
		return refuse("must run an agent that asks for approvals")
	case r.Repo != parent.Repo || r.Worktree != nil && !*r.Worktree:
		return refuse("must have a worktree of the same repo")
	case len(r.Env)+len(r.CallerEnv) > 0 || r.MaySpawn || r.Dispatched || r.Runtime != parent.Runtime || r.Image != parent.Image:
		return refuse("can't choose its env or runtime, or start others in turn")
	}
	return nil
}

func hasNUL(texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.ContainsRune(text, 0) })
}

// CheckTitle refuses a title that is too long.
func CheckTitle(title string) error {
	if utf8.RuneCountInString(title) > api.MaxTitle {
		return api.Invalid(api.CodeTitleTooLong, "a title has %d characters at most", api.MaxTitle)
	}
	return nil
}

// TitleOf returns a title that is made from the first of its arguments that is not empty.
func TitleOf(title, prompt, fallback string) string {
	return cmp.Or(oneLine(title), Headline(prompt), Headline(fallback))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Headline returns the first line of a text, shortened to fit in a title.
func Headline(text string) string {
	const width = 60
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	title := []rune(oneLine(fmt.Sprintf("%.*s", api.MaxTitle, first)))
	if len(title) <= width {
		return string(title)
	}
	return strings.TrimSpace(string(title[:width-1])) + "…"
}
