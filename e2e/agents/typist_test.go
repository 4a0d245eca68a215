package agents

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

func TestMessagesStaySeparateForAnAgentThatIgnoresAnEarlyEnter(t *testing.T) {
	for _, deaf := range []string{"300ms", "1200ms"} {
		t.Run(deaf, func(t *testing.T) {
			s := chat.StartMimic(t, api.NewSession{Agent: "mimic"}, "-deaf", deaf)
			first := s.Send("one\nand a half")
			second := s.Send("shall I? (y/n)")

			s.AwaitMessage(first, api.MessageDelivered)
			s.AwaitMessage(second, api.MessageDelivered)
			s.AwaitMimicLog("one\nand a half", "shall I? (y/n)")
			assert.True(t, s.Get().StatusGuessed)
			assert.Empty(t, s.Events("escalation"), "its echo of a message is no dialog")
		})
	}
}

func TestAMessageIsNeverAppendedToUnsentText(t *testing.T) {
	for _, agent := range []string{"mimic", "claude"} {
		t.Run(agent, func(t *testing.T) {
			s := chat.StartMimic(t, api.NewSession{Agent: agent})
			s.AwaitStatus(api.Idle)
			s.Type("half")
			assert.Contains(t, s.AwaitMessage(s.Send("refused"), api.MessageFailed), "unsent text")

			s.Type(" a thought")
			held := s.Send("held")
			s.Input(api.InputKeys, "Enter")
			s.AwaitMessage(held, api.MessageDelivered)
			s.AwaitMimicLog("half a thought", "held")
		})
	}
}

func TestAFirstPromptWaitsForTheTrustDialogOfASlowStarter(t *testing.T) {
	// 8s is longer than Andon waits for a program that prints nothing.
	for highlighted, slow := range map[string]string{"Yes": "8s", "No": "2s"} {
		t.Run(highlighted, func(t *testing.T) {
			s := chat.StartMimic(t, api.NewSession{Agent: "mimic", Prompt: "begin"}, "-slow", slow, "-trust", highlighted)
			dialog := s.AwaitEscalation("Trust this folder?")
			assert.True(t, dialog.InTerminal)
			assert.Equal(t, api.Prompting, s.Get().Status)
			assert.Empty(t, s.MimicLog())

			s.Type("y")
			assert.Empty(t, s.AwaitClosed(dialog))
			s.AwaitMessage(s.Snapshot().Messages[0], api.MessageDelivered)
			s.AwaitMimicLog("answer y", "begin")
		})
	}
}

func TestAMessageNeverAnswersADialog(t *testing.T) {
	s := chat.StartMimic(t, api.NewSession{Agent: "mimic", Prompt: "dialog"})
	message := s.Send("follow up")
	s.Respond(s.AwaitEscalation("Delete everything?"), api.Deny, "")

	assert.Contains(t, s.AwaitMessage(message, api.MessageFailed), "dialog")
	assert.Len(t, s.Events("escalation.opened"), 1, "a dismissed dialog is not raised again")
	s.Type("n")
	s.Deliver("after it")
	s.AwaitMimicLog("dialog", "answer n", "after it")
}

func TestAProgramInRawModeGetsEveryByteOfAMessage(t *testing.T) {
	text := func(size int) string {
		const line = "!é世\t$(x) \"q\" @at;\\\n"
		return strings.Repeat(line, size/len(line)) + `end\`
	}
	for name, size := range map[string]int{"1 KB": 1 << 10, "20 KB": 20 << 10, "200 KB": 200 << 10} {
		t.Run(name, func(t *testing.T) {
			a := harness.Start(t)
			command := []string{harness.PuppetPath(t), "-record", a.Path("typed")}
			want := text(size) + "\r"
			if size == 20<<10 {
				command = append(command, "-paste")
				want = "\x1b[200~" + text(size) + api.PasteEnd + "\r"
			}
			s := chat.StartCommand(t, a, api.NewSession{Agent: "recorder", Prompt: text(size)}, command...)
			s.Deliver(text(size))

			a.Await("both messages", func() bool { return len(a.ReadFile(a.Path("typed"))) >= 2*len(want) })
			assert.Equal(t, want+want, a.ReadFile(a.Path("typed")))
		})
	}
}

func TestOnlyTextThatAnAgentWouldRunAsACommandIsEscaped(t *testing.T) {
	for agent, want := range map[string][]string{
		"mimic":  {"!ls", `a\`, "/run ls"},
		"aider":  {" !ls", `a\`, " /run ls"},
		"claude": {" !ls", `a\ `, "/run ls"},
	} {
		t.Run(agent, func(t *testing.T) {
			s := chat.StartMimic(t, api.NewSession{Agent: agent, Prompt: "!ls"})
			s.Send(`a\`)
			s.Send("/run ls")
			assert.Contains(t, s.AwaitMessage(s.Send("x\x03\r!ls"), api.MessageFailed), "control character")
			s.AwaitMimicLog(want...)
		})
	}
}

func TestAMultilineMessageToAnAgentThatReadsLinesFails(t *testing.T) {
	a := harness.Start(t)
	s := chat.StartCommand(t, a, api.NewSession{Agent: "lines", Prompt: "one\ntwo"},
		"/bin/sh", "-c", `while printf '> '; read -r line; do echo "\"$line\"" >> "$0"; done`, a.Path("log"))
	s.Deliver("three")

	assert.Contains(t, s.AwaitMessage(s.Snapshot().Messages[0], api.MessageFailed), "each of its lines")
	s.AwaitMimicLog("three")
}

func TestAnInterruptedTurnEndsEvenIfTheAgentDoesNotReportIt(t *testing.T) {
	s := chat.StartMimic(t, api.NewSession{Agent: "mimic", Prompt: "prompt"})
	stale := s.AwaitEscalation("Waits for you")
	s.Input(api.InputKeys, "Escape")

	s.AwaitTurn(api.OutcomeCancelled)
	assert.Empty(t, s.AwaitClosed(stale))
	assert.False(t, s.AwaitStatus(api.Idle).StatusGuessed)
}

func TestSilenceDoesNotEndAReportedTurn(t *testing.T) {
	s := chat.StartMimic(t, api.NewSession{Agent: "mimic", Prompt: "silent"})
	next := s.Send("next")
	harness.AwaitPayload[api.TurnStarted](s.Session, 1)

	assert.Equal(t, 124, s.Andon.Run("wait", "--timeout", "5s", s.ID).Code)
	assert.Equal(t, api.Working, s.Get().Status)
	assert.Equal(t, []string{"silent"}, s.MimicLog())
	s.Andon.WriteFile(s.Path("go"), "")
	s.AwaitTurn(api.OutcomeCompleted)
	s.AwaitMessage(next, api.MessageDelivered)
}
