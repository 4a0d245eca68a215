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

// Origin is what the core knows of a new session beyond its request.
type Origin struct {
	PromptID string         // for its first message, if it has one
	Agent    *api.AgentInfo // nil if no worker has told of it
	Parent   *Session       // the session whose agent asks, if one does
	Fork     *api.Fork
	Race     string

	BuiltinAgents []BuiltinAgent
}

// Create makes a session.
func Create(request api.NewSession, origin Origin) (Change, error) {
	if err := cmp.Or(validateNew(request), CheckTitle(request.Title), checkAgent(request, origin.Agent), checkSpawn(request, origin)); err != nil {
		return Change{}, err
	}
	spec := api.SessionCreated{
		Agent:    strings.ToLower(cmp.Or(request.Agent, api.DefaultAgent)),
		Command:  request.Command,
		Protocol: api.ProtocolTerminal,
		Runtime:  cmp.Or(request.Runtime, api.DefaultRuntime),
		Image:    request.Image,
		Offline:  request.Offline,
		Labels:   request.Labels,
		Repo:     request.Repo,
		Base:     request.Base,
		Worktree: request.Worktree == nil || *request.Worktree,
		EnvNames: slices.Sorted(maps.Keys(request.Env)),
		Size:     api.Size{Cols: cmp.Or(request.Cols, api.DefaultCols), Rows: cmp.Or(request.Rows, api.DefaultRows)},
	}
	spec.Settings, spec.MaySpawn = request.Settings, request.MaySpawn
	spec.Fork, spec.Race = origin.Fork, origin.Race
	spec.Approvals = cmp.Or(spec.Approvals, api.AskHuman)
	if origin.Agent != nil {
		spec.Protocol = origin.Agent.Protocol
	}
	if origin.Parent != nil {
		spec.Parent = origin.Parent.ID
	}
	if len(spec.Command) > 0 {
		spec = withAgentOfCommand(spec, origin.BuiltinAgents)
	}
	spec.Title = TitleOf(request.Title, request.Prompt, spec.Agent+" in "+filepath.Base(spec.Repo))

	spec.Bead, spec.Dispatched = request.Bead, request.Dispatched
	if spec.Bead != "" {
		spec.Untitled, spec.Title = oneLine(request.Title) == "", cmp.Or(oneLine(request.Title), spec.Bead)
		// A shell must never be given a bead's text.
		if !request.IsPlain() {
			spec.Note, request.Prompt = request.Prompt, ""
		}
	}

	change := Session{}.Record(spec)
	if request.Prompt != "" {
		change = change.record(api.MessageCreated{ID: origin.PromptID, Role: api.RoleUser, Text: request.Prompt})
	}
	return change.start(), nil
}

// start queues the session's run or, until an entrant knows the commit of its race, the task that finds that.
func (c Change) start() Change {
	s := c.next
	if s.Race != "" && !s.Entrant.Pinned {
		return c.then(api.Work{Pin: &s.Spec})
	}
	work := &api.StartWork{SessionCreated: s.Spec, SpentUSD: s.Usage.Cost(), Claimed: s.Assignment != nil, Briefed: s.Briefed}
	work.Settings = api.Settings{Approvals: s.Approvals, BudgetUSD: s.BudgetUSD}
	if s.Can(api.CanModel) || !s.HasLaunched {
		work.Model = s.Model
	}
	if s.Run == 1 && len(s.Outbox) > 0 && (s.Bead == "" || s.IsPlain()) {
		work.Prompt = &api.Delivery{MessageID: s.Outbox[0].ID, Handover: s.Fork != nil && !s.Fork.History && !s.IsPlain()}
	}
	if s.Fork != nil {
		work.Beside = s.Fork.Worker
	}
	if s.Timeline.Astray {
		work.Mark = &s.Timeline.Conversation.Mark
	}
	return c.then(api.Work{Start: work})
}

// isBeadID keeps an id from being taken for a flag.
func isBeadID(id string) bool {
	isOdd := func(char rune) bool {
		return !unicode.In(char, unicode.L, unicode.N) && !strings.ContainsRune("_.:-", char)
	}
	return !strings.ContainsFunc(id, isOdd) && strings.IndexAny(id, ".:-") != 0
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

func checkAgent(r api.NewSession, agent *api.AgentInfo) error {
	switch {
	case len(r.Command) > 0:
		return r.Check("a plain command", nil)
	case agent != nil:
		return r.Check(agent.Name, agent.Capabilities)
	}
	return nil
}

// checkSpawn keeps an agent from getting round its approvals by starting a
// session that needs none.
func checkSpawn(r api.NewSession, origin Origin) error {
	refuse := func(why string) error { return api.Forbidden("a session that an agent starts %s", why) }
	switch parent := origin.Parent; {
	case parent == nil:
		return nil
	case !parent.MaySpawn:
		return api.Forbidden("this session may not start others").WithHint("the operator can start a new session that may, with `andon new --may-spawn`")
	case len(r.Command) > 0 || origin.Agent == nil || !origin.Agent.Asks || r.Approvals == api.AutoApprove:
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

// TitleOf gives the title that was asked for, or else one made of the prompt, or else the last resort.
func TitleOf(title, prompt, otherwise string) string {
	return cmp.Or(oneLine(title), headline(prompt), headline(otherwise))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// headline makes a title of a prompt's first line.
func headline(prompt string) string {
	const width = 60
	first, _, _ := strings.Cut(strings.TrimSpace(prompt), "\n")
	title := []rune(oneLine(fmt.Sprintf("%.*s", api.MaxTitle, first)))
	if len(title) <= width {
		return string(title)
	}
	return strings.TrimSpace(string(title[:width-1])) + "…"
}
