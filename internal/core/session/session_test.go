package session

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

const worker = "w"

var (
	assigned = api.SessionAssigned{Worker: worker}
	launched = api.SessionLaunched{Capabilities: []api.Capability{api.CanInput}}
	idle     = api.StatusChanged{Status: api.Idle, Guessed: true}
	silent   = api.StatusChanged{Status: api.Unreachable}
	exited   = api.SessionEnded{Reason: api.Exited, ExitCode: new(0)}

	queued      = after(Session{}, api.SessionCreated{Runtime: "tmux"})
	starting    = after(queued, assigned)
	running     = after(starting, launched, idle)
	readOnly    = after(starting, api.SessionLaunched{}, idle)
	unreachable = after(running, silent)
	ended       = after(running, exited)
	delivering  = after(running, userMessage("1"), api.MessageDispatched{ID: "1"})
)

func after(s Session, events ...api.Payload) Session {
	for _, payload := range events {
		s, _ = s.Apply(api.Event{SessionID: "s", Payload: payload})
	}
	return s
}

// outline describes a rule's result as "events -> tasks", or as the code of its refusal.
func outline(change Change, err error) string {
	if err != nil {
		return "refused: " + api.AsProblem(err).Code
	}
	var words []string
	for _, event := range change.Events {
		words = append(words, event.EventType())
	}
	for _, work := range change.Tasks {
		for name, is := range map[string]bool{
			"start": work.Start != nil, "deliver": delivers(work), "interrupt": work.Instruct != nil && work.Instruct.Cancel,
			"answer": work.Instruct != nil && work.Instruct.Answer != nil,
			"stop":   work.Stop != nil, "remove": work.Remove != nil,
		} {
			if is {
				words = append(words, "->", name)
			}
		}
	}
	return strings.Join(words, " ")
}

func delivers(work api.Work) bool { return work.Instruct != nil && work.Instruct.Deliver != nil }

func userMessage(id string) api.Payload { return api.MessageCreated{ID: id, Role: api.RoleUser} }

func send(text string) func(Session) (Change, error) {
	return func(s Session) (Change, error) { return s.Send("new", api.NewMessage{Text: text}) }
}

func remove(s Session) (Change, error) { return s.Remove(api.RemoveOptions{}) }

func observe(events ...api.Payload) func(Session) (Change, error) {
	return func(s Session) (Change, error) {
		return s.Observe(worker, api.Report{RunRef: api.RunRef{Run: 1}, Events: events}, nil)
	}
}

type ruleCase struct {
	name string
	from Session
	rule func(Session) (Change, error)
	want string
}

func checkRules(t *testing.T, cases []ruleCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { assert.Equal(t, c.want, outline(c.rule(c.from))) })
	}
}

func TestRequestsDependOnTheState(t *testing.T) {
	checkRules(t, []ruleCase{
		{"a message goes at once to a running program", running, send("hi"), "message.created message.dispatched -> deliver"},
		{"a message waits for the start", starting, send("hi"), "message.created"},
		{"a message waits for a silent worker", unreachable, send("hi"), "message.created"},
		{"a message follows the one before it", delivering, send("hi"), "message.created message.dispatched -> deliver"},
		{"a message is not typed into a program that is being stopped", after(running, api.StopRequested{}), send("hi"), "message.created"},
		{"an ended session takes no message", ended, send("hi"), "refused: session_ended"},
		{"a read-only session takes no message", readOnly, send("hi"), "refused: unsupported"},
		{"a blank message is refused", running, send(" \n"), "refused: empty_message"},
		{"a huge message is refused", running, send(strings.Repeat("x", api.MaxText+1)), "refused: too_large"},
		{"a message can't break out of its paste", running, send("a" + api.PasteEnd + "b"), "refused: bad_text"},

		{"cancel interrupts", running, Session.Cancel, "turn.cancelled -> interrupt"},
		{"cancel drops only the message that has not left", after(delivering, silent, userMessage("2")), Session.Cancel, "turn.cancelled message.settled -> interrupt"},
		{"cancel ends a queued session", queued, Session.Cancel, "session.ended"},
		{"cancel stops a starting session", starting, Session.Cancel, "stop.requested -> stop"},
		{"cancel stops one whose worker went silent in the start", after(starting, silent), Session.Cancel, "stop.requested -> stop"},
		{"a read-only session can't be interrupted", readOnly, Session.Cancel, "refused: unsupported"},
		{"an ended session has no turn", ended, Session.Cancel, "refused: session_ended"},

		{"stop needs no worker for a queued session", after(queued, userMessage("1")), Session.Stop, "message.settled session.ended"},
		{"stop leaves the end to the worker", running, Session.Stop, "stop.requested -> stop"},
		{"stop waits for a silent worker", unreachable, Session.Stop, "stop.requested -> stop"},
		{"an ended session can't be stopped", ended, Session.Stop, "refused: session_ended"},

		{"resume starts again", ended, Session.Resume, "session.resumed -> start"},
		{"what may still run is not resumed", unreachable, Session.Resume, "refused: session_live"},

		{"only its worker can remove a session's files", ended, remove, "removal.requested -> remove"},
		{"a session that never had files just goes", after(queued, exited), remove, "session.removed"},
		{"what may still run is not removed", unreachable, remove, "refused: session_live"},
	})
}

func TestOnlyNewAndAllowedEventsOfAReportAreRecorded(t *testing.T) {
	resumed, delivered := after(ended, api.SessionResumed{}), api.MessageSettled{ID: "1", State: api.MessageDelivered}
	checkRules(t, []ruleCase{
		{"a start is logged", queued, observe(assigned, launched, idle), "session.assigned session.launched session.status"},
		{"a resent start is not", running, observe(assigned, launched, idle), ""},
		{"coming up sends the waiting message", after(starting, userMessage("1")), observe(launched, idle),
			"session.launched session.status message.dispatched -> deliver"},
		{"a message is settled once", delivering, observe(delivered, delivered), "message.settled"},
		{"the end settles every message", delivering, observe(exited), "message.settled session.ended"},
		{"nothing revives an ended run", running, observe(exited, api.StatusChanged{Status: api.Working}, exited), "session.ended"},
		{"an old run can't end the new one", resumed, observe(exited), ""},
		{"an old run can't be claimed", resumed, observe(assigned), "refused: stale"},
		{"a stopped session can't be claimed", after(queued, exited), observe(assigned), "refused: stale"},
		{"another worker is refused", after(queued, api.SessionAssigned{Worker: "other"}), observe(exited), "refused: stale"},
		{"a worker can't make a client's requests", running, observe(api.StopRequested{}, api.SessionResumed{}), ""},
		{"nor its rules", running, observe(api.RuleAdded{}, api.SessionConfigured{}, userMessage("1")), ""},
	})
}

func TestAnEndAfterAStopHasTheReasonStopped(t *testing.T) {
	change, err := observe(api.SessionEnded{Reason: api.Lost})(after(running, api.StopRequested{}))
	require.NoError(t, err)
	assert.Equal(t, api.Stopped, after(running, change.Events...).EndReason)
}

func TestAResumeForgetsTheEndAndADeliveredPrompt(t *testing.T) {
	created, err := Create(api.NewSession{Prompt: "do it"}, CreateOptions{PromptID: "1"})
	require.NoError(t, err)
	require.Equal(t, "1", created.Tasks[0].Start.Prompt.MessageID)
	s := after(after(Session{}, created.Events...), assigned, launched,
		api.MessageSettled{ID: "1", State: api.MessageDelivered}, api.SessionEnded{Reason: api.Failed, ExitCode: new(1), Error: "no"})

	change, err := s.Resume()
	require.NoError(t, err)
	assert.Nil(t, change.Tasks[0].Start.Prompt)
	s = after(s, change.Events...)
	assert.Equal(t, api.RunRef{SessionID: "s", Run: 2}, s.RunRef())
	assert.Equal(t, api.Queued, s.Status)
	assert.Empty(t, s.Outbox)
	assert.Empty(t, string(s.EndReason)+s.Error)
	assert.Nil(t, s.ExitCode)
}

func TestANewSessionIsTitledByWhatItHas(t *testing.T) {
	for want, request := range map[string]api.NewSession{
		"my title":                    {Title: " my\ntitle ", Prompt: "fix it"},
		"fix it":                      {Prompt: "\n fix  it\nand more"},
		strings.Repeat("世", 59) + "…": {Prompt: strings.Repeat("世", 61)},
		"shell in shop":               {Repo: "/code/shop"},
		"vim in shop":                 {Repo: "/code/shop", Command: []string{"/usr/bin/vim", "a"}},
	} {
		change, err := Create(request, CreateOptions{PromptID: "1"})
		require.NoError(t, err)
		assert.Equal(t, want, after(Session{}, change.Events...).Title)
	}
}

func TestABadNewSessionIsRefusedWithoutItsSecrets(t *testing.T) {
	for code, request := range map[string]api.NewSession{
		"agent_and_command":     {Agent: "pi", Command: []string{"vim"}},
		"bad_command":           {Command: []string{""}},
		"bad_text":              {Command: []string{"echo", "a\x00"}},
		"base_without_worktree": {Base: "main", Worktree: new(false)},
		"title_too_long":        {Title: strings.Repeat("x", api.MaxTitle+1)},
		"bad_env":               {Env: map[string]string{"KEY=hunter2": "hunter2"}},
		"empty_message":         {Prompt: " "},
	} {
		_, err := Create(request, CreateOptions{PromptID: "1"})
		require.True(t, api.HasCode(err, code), "want %s, got %v", code, err)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAShellIsAShellInAnyLetterCase(t *testing.T) {
	change, err := Create(api.NewSession{Agent: "Shell"}, CreateOptions{})
	require.NoError(t, err)
	assert.True(t, after(Session{}, change.Events...).IsPlain())
}
