package acp

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tailscale/hujson"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

// openCodePlugin does what OpenCode's permissions and its ACP can't. They let
// "> file" run unasked, yield to an agent's own config, never pass on what a
// sub-agent asks, give the cost only when the turn is over, and say nothing of work
// that goes on after a prompt's answer.
//
//go:embed opencode.js
var openCodePlugin []byte

// prepareOpenCode adds our plugin to the user's inline config.
func (d *driver) prepareOpenCode(env []string) ([]string, error) {
	const variable = "OPENCODE_CONFIG_CONTENT="
	theirs := "{}"
	env = slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		value, found := strings.CutPrefix(pair, variable)
		if found && value != "" {
			theirs = value
		}
		return found
	})
	plugin, err := d.desk.Provide("andon.js", openCodePlugin)
	if err != nil {
		return nil, err
	}
	config, err := withPlugin(theirs, (&url.URL{Scheme: "file", Path: plugin}).String())
	if err != nil {
		return nil, fmt.Errorf("can't add to OPENCODE_CONFIG_CONTENT: %w\nmake it a JSON object", err)
	}
	return append(env, variable+config, "ANDON_HOOK_PROGRAM="+d.desk.Andon), nil
}

// withPlugin keeps the order of the config's keys, which decides among its permissions.
func withPlugin(config, plugin string) (string, error) {
	value, err := hujson.Parse([]byte(config))
	if err != nil {
		return "", err
	}
	path, added := "/plugin/-", []byte(hujson.String(plugin))
	if value.Find("/plugin") == nil {
		path, added = "/plugin", fmt.Appendf(nil, "[%s]", added)
	}
	err = value.Patch(fmt.Appendf(nil, `[{"op": "add", "path": %q, "value": %s}]`, path, added))
	return value.String(), err
}

// pluginCall is what the plugin says.
type pluginCall struct {
	Event     string
	SessionID sdk.SessionId
	CallID    sdk.ToolCallId
	Tool      string
	Input     json.RawMessage `json:"tool_input"`
	Error     string
	Cost      float64
	Tokens    struct {
		Input, Output, Reasoning int64
		Cache                    struct{ Read, Write int64 }
	}
}

type pluginAnswer struct {
	Allow  *bool  `json:"allow,omitempty"` // nil if it is not the plugin's to answer
	Reason string `json:"reason,omitempty"`
}

func (d *driver) Hook(ctx context.Context, payload json.RawMessage) (json.RawMessage, error) {
	var said pluginCall
	if err := json.Unmarshal(payload, &said); err != nil || d.desk.Kind != openCode {
		return nil, err
	}
	var answer pluginAnswer
	switch said.Event {
	case "loaded":
		d.plugged.Store(true)
	case "busy", "idle":
		d.mu.Lock()
		d.reportActivity(said.Event == "busy")
		d.activity.failure = said.Error
		d.mu.Unlock()
	case "step":
		used := said.Tokens
		usage := api.Usage{InputTokens: used.Input + used.Cache.Read + used.Cache.Write, OutputTokens: used.Output + used.Reasoning}
		if said.Cost > 0 {
			usage.CostUSD = &said.Cost
		}
		d.desk.Spend(usage)
	case "tool":
		answer = d.gatePluginTool(ctx, said)
	case "permission":
		answer = d.relayPermission(ctx, said)
	}
	return json.Marshal(answer)
}

func (d *driver) isSubAgent(said pluginCall) bool {
	return d.desk.IsReady() && said.SessionID != d.session
}

func (d *driver) gatePluginTool(ctx context.Context, said pluginCall) pluginAnswer {
	asked := call{id: said.CallID, name: said.Tool, input: said.Input, kind: sdk.ToolKindEdit}
	var args struct { // With no path, it is put to a human.
		FilePath, PatchText string
		Content             *string
	}
	agent.ReadArguments(said.Input, map[string]any{"filePath": &args.FilePath, "patchText": &args.PatchText, "content": &args.Content})
	switch said.Tool {
	case "bash":
		asked.kind = sdk.ToolKindExecute
	case "apply_patch":
		for _, path := range agent.PatchPaths(args.PatchText) {
			asked.locations = append(asked.locations, sdk.ToolCallLocation{Path: path})
		}
	default:
		asked.locations = []sdk.ToolCallLocation{{Path: args.FilePath}}
		if said.Tool == "write" && args.Content != nil { // OpenCode gives no diff for it.
			asked.diffs = []sdk.ToolCallContentDiff{{Path: args.FilePath, OldText: new(d.textNow(args.FilePath)), NewText: *args.Content}}
		}
	}

	// A sub-agent's calls are not in the conversation. Only what they ask for is.
	if !d.isSubAgent(said) {
		d.awaitCall(said.CallID)
	}
	d.mu.Lock()
	p, c := d.prompt, d.calls[said.CallID]
	if c != nil {
		c.input, c.diffs = asked.input, asked.diffs
		d.start(c)
	}
	d.mu.Unlock()

	answer, err := d.gate(ctx, p, d.preview(&asked))
	d.mu.Lock()
	defer d.mu.Unlock()
	allow := err == nil && answer.Decision == api.Approve
	d.cleared[said.CallID] = allow
	if c != nil {
		c.denied = err == nil && !allow
	}
	return pluginAnswer{&allow, strings.TrimSpace("The user did not allow this. " + answer.Text)}
}

// textNow is empty for what is no file to show.
func (d *driver) textNow(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(d.desk.Dir, path)
	}
	text, _ := d.desk.ReadWhole(path, agent.MaxLine) // The write will fail too, and say why.
	return text
}

// awaitCall lets ACP catch up with the plugin, so that the log has what the agent said before the call that it made.
func (d *driver) awaitCall(id sdk.ToolCallId) {
	for deadline := time.Now().Add(5 * time.Second); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		d.mu.Lock()
		known := d.calls[id] != nil
		d.mu.Unlock()
		if known {
			return
		}
	}
}

// relayPermission answers what OpenCode's own rules ask of a sub-agent. The main agent's come by ACP.
func (d *driver) relayPermission(ctx context.Context, said pluginCall) pluginAnswer {
	if !d.isSubAgent(said) {
		return pluginAnswer{}
	}
	d.mu.Lock()
	p, allow := d.prompt, d.cleared[said.CallID]
	d.mu.Unlock()
	if !allow {
		answer, err := d.gate(ctx, p, d.preview(&call{name: said.Tool, input: said.Input}))
		allow = err == nil && answer.Decision == api.Approve
	}
	return pluginAnswer{Allow: &allow}
}

// openCodePatches gives the real diffs. Those in a call's content are of the replaced text alone, with no place in the file.
func (d *driver) openCodePatches(c *call) (edits []api.Edit) {
	var output struct {
		Metadata struct {
			FileDiff struct{ File, Patch string }
			Files    []struct{ FilePath, Patch string }
		}
	}
	_ = json.Unmarshal(c.output, &output) // It then has none.
	add := func(path, patch string) {
		if _, hunks, found := strings.Cut(patch, "\n@@"); found {
			path = d.desk.ShortPath(path)
			edits = append(edits, agent.PatchEdit(path, fmt.Sprintf("--- %s\n+++ %s\n@@%s", path, path, hunks)))
		}
	}
	add(output.Metadata.FileDiff.File, output.Metadata.FileDiff.Patch)
	for _, file := range output.Metadata.Files {
		add(file.FilePath, file.Patch)
	}
	return edits
}
