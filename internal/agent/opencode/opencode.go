// Package opencode supports OpenCode, over ACP and with a plugin that reports what ACP leaves out.
// Start with Definition, then read plugin.go and plugin.js. The driver runs in the session's holder.
package opencode

import (
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/protocol/acp"
)

// Definition describes OpenCode.
func Definition() agent.Definition {
	return agent.Definition{
		Name:      "opencode",
		Command:   []string{"opencode", "acp"},
		Protocol:  api.ProtocolACP,
		NewDriver: newDriver,
		// A budget works because the plugin reports the cost of each request to the model.
		Capabilities:   []api.Capability{api.CanChat, api.CanModel, api.CanBudget},
		AsksApproval:   true,
		ProtectedFiles: []string{".opencode", "opencode.json", "opencode.jsonc"},
		ToolEnv: agent.ToolEnv{
			Variables: []string{"OPENCODE", "OPENCODE_PID", "OPENCODE_CLIENT"},
			Marker:    "OPENCODE",
			Settings:  []string{"AGENT=1"},
		},
	}
}

func newDriver(c *agent.Controller) agent.Driver {
	return acp.NewDriver(c, func(d *acp.Driver) acp.Quirks {
		p := &plugin{controller: c, driver: d}
		return acp.Quirks{
			Prepare:                  p.install,
			EnsureAsking:             p.checkLoaded,
			FindsOwnLogin:            true,
			LoginHint:                "run opencode auth login",
			ToolName:                 toolName,
			PermissionsDescribeRules: true,
			Edits:                    func(output json.RawMessage) []api.Edit { return editsIn(output, c.Files) },
			UnlistedCommands:         []string{"/compact"},
			ReportsUsage:             p.loaded.Load,
			Hook:                     p.handle,
		}
	})
}

// toolName returns the first title of a call, which is the tool's name.
func toolName(update sdk.ToolCallUpdate) string {
	title, _ := update.Title.Value()
	return title
}

// editsIn returns the patches in a tool's raw output. The diffs that OpenCode sends
// through ACP have only the replaced text, without its position in the file.
func editsIn(rawOutput json.RawMessage, files *agent.Files) (edits []api.Edit) {
	var output struct {
		Metadata struct {
			FileDiff struct{ File, Patch string }
			Files    []struct{ FilePath, Patch string }
		}
	}
	_ = json.Unmarshal(rawOutput, &output) // Output of another shape has no patches.
	add := func(path, patch string) {
		if _, hunks, found := strings.Cut(patch, "\n@@"); found {
			path = files.RelativePath(path)
			edits = append(edits, agent.PatchEdit(path, fmt.Sprintf("--- %s\n+++ %s\n@@%s", path, path, hunks)))
		}
	}
	add(output.Metadata.FileDiff.File, output.Metadata.FileDiff.Patch)
	for _, file := range output.Metadata.Files {
		add(file.FilePath, file.Patch)
	}
	return edits
}
