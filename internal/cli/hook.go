package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/cli/console"
)

// maxHookPayload is the largest input of an agent's hook that is passed on to the session. It leaves room in the call
// for the fields around the payload.
const maxHookPayload = api.MaxDeskCall - 1024

func hookCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:    "hook",
		Short:  "Pass an agent's hook to its session",
		Hidden: true,
		// Agents treat a hook's exit code as a decision, so this command always exits with zero.
		DisableFlagParsing: true,
		Run: func(cmd *cobra.Command, _ []string) {
			if err := forwardHook(cmd.Context()); err != nil {
				a.printError(err)
			}
		},
	}
}

func forwardHook(ctx context.Context) error {
	if console.IsTerminal(os.Stdin) {
		return api.Invalid(api.CodeBadHook, "this is for an agent's hooks, which give it JSON on stdin")
	}
	// Read all of it even outside a session, so that the agent's write does not fail.
	payload, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	if !json.Valid(payload) {
		return api.Invalid(api.CodeBadHook, "the hook's input is not JSON")
	}
	payload, err = shrinkHook(payload, maxHookPayload)
	if err != nil {
		return err
	}
	reply, err := client.CallDesk(ctx, api.DeskCall{Hook: payload})
	if err == nil && len(reply.Hook) > 0 {
		_, err = os.Stdout.Write(append(reply.Hook, '\n'))
	}
	return err
}

// shrinkHook truncates a payload's longest strings until the payload is within the limit. The input of a tool that
// has not run yet is never truncated, because a person must see all of what they approve. If that input alone is too
// large, shrinkHook fails, and the agent asks for approval in its own way.
func shrinkHook(payload []byte, limit int) ([]byte, error) {
	if len(payload) <= limit {
		return payload, nil
	}
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(payload))
	decoder.UseNumber()
	if err := decoder.Decode(&fields); err != nil {
		return nil, err
	}
	event, _ := fields["hook_event_name"].(string)
	const shortest = 4096 // longer than any name, id or path
	for longest := limit / 2; longest >= shortest; longest /= 4 {
		for name, value := range fields {
			if name != "tool_input" || strings.HasPrefix(event, "PostToolUse") {
				fields[name] = truncateStrings(value, longest)
			}
		}
		var fitted bytes.Buffer
		encoder := json.NewEncoder(&fitted)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(fields); err != nil || fitted.Len() <= limit {
			return fitted.Bytes(), err
		}
	}
	return nil, api.TooLarge("the hook's input is larger than the limit of %d bytes", limit)
}

func truncateStrings(value any, longest int) any {
	switch value := value.(type) {
	case string:
		if len(value) > longest {
			return strings.ToValidUTF8(value[:longest], "") + "…"
		}
	case []any:
		for i, item := range value {
			value[i] = truncateStrings(item, longest)
		}
	case map[string]any:
		for name, item := range value {
			value[name] = truncateStrings(item, longest)
		}
	}
	return value
}
