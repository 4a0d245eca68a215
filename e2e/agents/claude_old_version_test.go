package agents

import (
	"testing"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

// oldClaudeStandIn is a script that refuses the permission modes that Claude Code 2.1.199 refuses. One of those is
// "manual", the later name of "default". For any other mode, the script runs the program in $0.
const oldClaudeStandIn = `
for argument; do
	if [ "$previous" = --permission-mode ]; then
		case $argument in
		acceptEdits | auto | bypassPermissions | default | dontAsk | plan) ;;
		*) echo "error: option '--permission-mode <mode>' argument '$argument' is invalid." >&2; exit 1 ;;
		esac
	fi
	previous=$argument
done
exec "$0" "$@"`

func TestClaudeCodeStartsInAVersionWithoutTheManualPermissionMode(t *testing.T) {
	a := harness.Start(t)
	s := chat.StartCommand(t, a, api.NewSession{Agent: "claude", Prompt: "hello"}, "sh", "-c", oldClaudeStandIn, harness.MimicPath(t), "-log", a.Path("log"))

	s.AwaitTurn(api.OutcomeCompleted)
	s.AwaitMimicLog("hello")
}
