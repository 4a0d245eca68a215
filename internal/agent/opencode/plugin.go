package opencode

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tailscale/hujson"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/protocol/acp"
)

const (
	codeBadConfig       = "opencode_config_invalid"
	codePluginNotLoaded = "opencode_plugin_not_loaded"
)

//go:embed plugin.js
var pluginSource []byte

// plugin is Andon's side of plugin.js, which runs inside OpenCode and calls `andon hook`.
//
// The plugin fills these gaps in OpenCode's own permissions and in its ACP:
//   - A redirection such as "> file" runs without a permission request.
//   - The config of one of OpenCode's own agents can override the permissions.
//   - The permission requests of sub-agents are never sent through ACP.
//   - The cost is reported only when the turn is over.
//   - Work that continues after the response to a prompt is not reported.
type plugin struct {
	controller *agent.Controller
	driver     *acp.Driver
	loaded     atomic.Bool
}

// request is a message from plugin.js.
type request struct {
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

// response is the answer to a request.
type response struct {
	Allow  *bool  `json:"allow,omitempty"` // nil if the plugin should leave the decision to ACP
	Reason string `json:"reason,omitempty"`
}

// install writes the plugin, and adds it to the inline config in the environment.
func (p *plugin) install(argv, env []string) (newArgv, newEnv []string, err error) {
	const prefix = "OPENCODE_CONFIG_CONTENT="
	userConfig := "{}"
	env = slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		value, found := strings.CutPrefix(pair, prefix)
		if found && value != "" {
			userConfig = value
		}
		return found
	})
	path, err := p.controller.Files.WriteToHome("andon.js", pluginSource)
	if err != nil {
		return nil, nil, err
	}
	config, err := withPlugin(userConfig, (&url.URL{Scheme: "file", Path: path}).String())
	if err != nil {
		return nil, nil, api.Failure(codeBadConfig, "can't add to OPENCODE_CONFIG_CONTENT: %w", err).WithHint("make it a JSON object")
	}
	return argv, append(env, prefix+config, "ANDON_HOOK_PROGRAM="+p.controller.Andon), nil
}

// withPlugin adds a plugin to a config. It keeps the order of the keys, which decides between conflicting permissions.
func withPlugin(config, pluginURL string) (string, error) {
	value, err := hujson.Parse([]byte(config))
	if err != nil {
		return "", err
	}
	path := "/plugin/-"
	added := []byte(hujson.String(pluginURL))
	if value.Find("/plugin") == nil {
		path = "/plugin"
		added = fmt.Appendf(nil, "[%s]", added)
	}
	err = value.Patch(fmt.Appendf(nil, `[{"op": "add", "path": %q, "value": %s}]`, path, added))
	return value.String(), err
}

func (p *plugin) checkLoaded(context.Context) error {
	if p.loaded.Load() {
		return nil
	}
	return api.Failure(codePluginNotLoaded, "OpenCode did not load Andon's plugin").WithHint("run it without --pure or OPENCODE_PURE")
}

func (p *plugin) handle(ctx context.Context, payload json.RawMessage) (json.RawMessage, error) {
	var r request
	if err := json.Unmarshal(payload, &r); err != nil {
		return nil, err
	}
	var answer response
	switch r.Event {
	case "loaded":
		p.loaded.Store(true)
	case "busy":
		p.driver.Activity.ReportBusy()
	case "idle":
		p.driver.Activity.ReportIdle(r.Error)
	case "step":
		used := r.Tokens
		usage := api.Usage{InputTokens: used.Input + used.Cache.Read + used.Cache.Write, OutputTokens: used.Output + used.Reasoning}
		if r.Cost > 0 {
			usage.CostUSD = &r.Cost
		}
		p.controller.Budget.Spend(usage)
	case "tool":
		answer = p.authorizeTool(ctx, r)
	case "permission":
		answer = p.answerPermission(ctx, r)
	}
	return json.Marshal(answer)
}

func (p *plugin) isFromSubagent(r request) bool {
	return p.controller.IsReady() && r.SessionID != p.driver.SessionID()
}

// authorizeTool decides on a command or a write that is about to run.
func (p *plugin) authorizeTool(ctx context.Context, r request) response {
	call := &acp.ToolCall{ID: r.CallID, Name: r.Tool, Input: r.Input, Kind: sdk.ToolKindEdit}
	var filePath, patchText string // If no path is found, the policy asks a human.
	var content *string
	agent.ReadArguments(r.Input, map[string]any{"filePath": &filePath, "patchText": &patchText, "content": &content})
	switch r.Tool {
	case "bash":
		call.Kind = sdk.ToolKindExecute
	case "apply_patch":
		for _, path := range agent.PatchPaths(patchText) {
			call.Locations = append(call.Locations, sdk.ToolCallLocation{Path: path})
		}
	default:
		call.Locations = []sdk.ToolCallLocation{{Path: filePath}}
		if r.Tool == "write" && content != nil { // OpenCode sends no diff for a write.
			call.Diffs = []sdk.ToolCallContentDiff{{Path: filePath, OldText: new(p.currentText(filePath)), NewText: *content}}
		}
	}
	if !p.isFromSubagent(r) { // ACP never reports the calls of a sub-agent.
		p.driver.Permissions.AwaitCall(r.CallID)
	}
	allowed, reason := p.driver.Permissions.Preauthorize(ctx, call)
	return response{Allow: &allowed, Reason: strings.TrimSpace("The user did not allow this. " + reason)}
}

// currentText returns the content of a file, or "" if it is missing or can't be read.
func (p *plugin) currentText(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.controller.Dir, path)
	}
	text, _ := p.controller.Files.ReadWhole(path, agent.MaxLine)
	return text
}

// answerPermission answers a request that OpenCode's own rules raise for a
// sub-agent. The main agent's requests come through ACP instead.
func (p *plugin) answerPermission(ctx context.Context, r request) response {
	if !p.isFromSubagent(r) {
		return response{}
	}
	allowed := p.driver.Permissions.Authorize(ctx, r.CallID, &acp.ToolCall{Name: r.Tool, Input: r.Input})
	return response{Allow: &allowed}
}
