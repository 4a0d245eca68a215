package sessions

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestPromptsOfAnySizeArriveExactlyAndInOrder(t *testing.T) {
	a := harness.Start(t)
	text := func(size int) string { return strings.Repeat("é; \\'#\n\t-", size/10) }
	s := a.Create(api.NewSession{Command: []string{harness.PuppetPath(t), "-record", a.Path("typed")}, Prompt: text(200_000)})
	followUps := []string{text(1000), text(20_000), text(200_000), text(api.MaxText)}
	for _, followUp := range followUps {
		harness.Must(a.Client.SendMessage(a.Context(), s.ID, followUp))(t)
	}
	want := text(200_000) + "\r" + strings.Join(followUps, "\r") + "\r"

	s.AwaitEvents("message.settled", 5)
	a.Await("the messages", func() bool { return len(a.ReadFile(a.Path("typed"))) >= len(want) })

	assert.Equal(t, want, a.ReadFile(a.Path("typed")))
	for _, message := range s.Snapshot().Messages {
		assert.Equal(t, api.MessageDelivered, message.State)
	}
}

func TestAResumeDoesNotRepeatTheFirstPrompt(t *testing.T) {
	a := harness.Start(t)
	s := a.Create(api.NewSession{Prompt: "echo first >> said; exit"})
	s.AwaitStatus(api.Ended)

	harness.Must(a.Client.Resume(a.Context(), s.ID))(t)
	harness.Must(a.Client.SendMessage(a.Context(), s.ID, "echo second >> said\nexit"))(t)

	s.AwaitStatus(api.Ended)
	assert.Equal(t, "first\nsecond\n", a.ReadFile(s.Path("said")))
}

func TestAFirstPromptIsInNoArgumentAndIsMarkedIfItsAgentEndsFirst(t *testing.T) {
	// A script stands in for the agent.
	a := harness.Start(t, harness.WithConfig(`agents.claude.command = ['sh', '-c', 'printf "[%s]" "$@" > arguments', 'sh']`))
	s := harness.RunSession(t, a, api.NewSession{Agent: "claude", Prompt: "keep this private"})
	assert.Contains(t, []api.MessageState{api.MessageFailed, api.MessageUncertain}, s.Snapshot().Messages[0].State)
	arguments := a.ReadFile(s.Path("arguments"))
	assert.Contains(t, arguments, "[--permission-mode]")
	assert.NotContains(t, arguments, "private")
}

func TestAMessageThatTheTerminalWouldCutFailsAndTheNextGoesOn(t *testing.T) {
	a := harness.Start(t)
	request := harness.Script(`read line; echo "$line" > read`)
	request.Prompt = strings.Repeat("x", 5000)
	s := a.Create(request)
	harness.Must(a.Client.SendMessage(a.Context(), s.ID, "short"))(t)

	s.AwaitStatus(api.Ended)

	assert.Equal(t, "short\n", a.ReadFile(s.Path("read")))
	first := s.Snapshot().Messages[0]
	assert.Equal(t, api.MessageFailed, first.State)
	assert.Contains(t, first.Error, "5000 bytes")
}

func TestCancelInterruptsAShellsJobAndSparesTheShell(t *testing.T) {
	a := harness.Start(t)
	s := a.NewSession("shell", `sh -c 'echo step$((1+1)); exec sleep 600'`)
	s.AwaitOutput("step2")

	harness.Must(a.Client.Cancel(a.Context(), s.ID))(t)
	s.AwaitOutput("^C")
	harness.Must(a.Client.SendMessage(a.Context(), s.ID, "echo code=$?"))(t)

	s.AwaitOutput("code=130")
}

func TestStatusIsGuessedFromOutput(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet("-wait", "-lines", "100000", "-pace", "10ms")
	assert.True(t, s.AwaitStatus(api.Idle).StatusGuessed)
	s.Type("go")
	assert.True(t, s.AwaitStatus(api.Working).StatusGuessed)
	assert.False(t, s.Stop().StatusGuessed)
}
