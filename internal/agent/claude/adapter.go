package claude

import (
	"cmp"
	"context"
	"encoding/json"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/protocol/acp"
)

// adapterOptions add to Claude's settings. Without the "ask" rule, Claude runs the commands that it considers harmless.
// The raw messages show when Claude works without a prompt.
const adapterOptions = `{"options": {"settings": {
	"permissions": {"ask": ["Bash", "Edit", "Write", "NotebookEdit"]},
	"sandbox": {"autoAllowBashIfSandboxed": false}
}}, "emitRawSDKMessages": [
	{"type": "result"}, {"type": "system", "subtype": "session_state_changed"},
	{"type": "system", "subtype": "task_started"}, {"type": "system", "subtype": "task_notification"}
]}`

// rawMessageMethod is the notification with which the adapter forwards the raw messages that adapterOptions asks for.
const rawMessageMethod = "_claude/sdkMessage"

type rawMessage struct {
	Type, Subtype, State, Result string

	IsError bool           `json:"is_error"`
	TaskID  string         `json:"task_id"`
	CallID  sdk.ToolCallId `json:"tool_use_id"`
}

func newAdapterDriver(c *agent.Controller) agent.Driver {
	return acp.NewDriver(c, func(d *acp.Driver) acp.Quirks {
		return acp.Quirks{
			SessionMeta: sdk.Meta{"claudeCode": []byte(adapterOptions)},
			// In Claude's auto mode, a model would decide which calls need approval.
			EnsureAsking:  func(ctx context.Context) error { return d.SetMode(ctx, "default") },
			FindsOwnLogin: true,
			LoginHint:     "run claude auth login",
			Notifications: map[string]func(json.RawMessage) error{
				rawMessageMethod: func(params json.RawMessage) error { return reportRawMessage(d.Activity, params) },
			},
		}
	})
}

func reportRawMessage(activity *acp.Activity, params json.RawMessage) error {
	var notification struct{ Message rawMessage }
	if err := json.Unmarshal(params, &notification); err != nil {
		return err
	}
	switch message := notification.Message; {
	case message.Subtype == "session_state_changed" && message.State == "idle":
		activity.ReportIdleExceptTasks()
	case message.Subtype == "session_state_changed":
		activity.ReportBusy()
	case message.Subtype == "task_started":
		activity.ReportTaskStarted(message.TaskID, message.CallID)
	case message.Subtype == "task_notification":
		activity.ReportTaskEnded(message.TaskID)
	case message.Type == "result" && message.IsError:
		activity.ReportResult(cmp.Or(message.Result, message.Subtype))
	case message.Type == "result":
		activity.ReportResult("")
	}
	return nil
}
