//go:build heavy

package realagents

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
)

func TestRealClaudeCodeTakesShiftEnterAndCopiesASelection(t *testing.T) {
	a := installClaudeCode(t)
	// Claude Code handles the mouse and copies a selection only in its full-screen mode.
	a.Env = append(a.Env, "ANTHROPIC_AUTH_TOKEN=dummy", "CLAUDE_CODE_NO_FLICKER=1")
	a.Model.Reply("Selectable")
	s := startReal(t, a, "claude", "")
	s.AnswerDialog("Trust this", "Down", "Enter")
	s.AwaitStatus(api.Idle)
	terminal := harness.InTerminal(a, "attach "+s.ID)
	terminal.Run("set", "-s", "set-clipboard", "on")
	terminal.AwaitScreen("Claude Code")

	const shiftEnter = "\x1b[27;2;13~"
	terminal.Run("send-keys", "-l", "first")
	terminal.AwaitScreen("first")
	terminal.Run("send-keys", "-l", shiftEnter)
	terminal.Run("send-keys", "-l", "second")
	terminal.AwaitScreen("second")
	terminal.Run("send-keys", "Enter")
	s.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(t, "first\nsecond", a.Model.LastRequest().Last(model.User))

	terminal.AwaitScreen("Selectable")
	rows := strings.Split(terminal.Run("capture-pane", "-p"), "\n")
	row := 1 + slices.IndexFunc(rows, func(row string) bool { return strings.Contains(row, "Selectable") })
	// Select the reply with the mouse: press, drag and release.
	terminal.Run("send-keys", "-l", fmt.Sprintf("\x1b[<0;3;%[1]dM\x1b[<32;20;%[1]dM\x1b[<0;20;%[1]dm", row))
	a.Await("the copy", func() bool { return strings.Contains(terminal.Run("list-buffers"), "Selectable") })
}
