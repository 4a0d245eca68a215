package main

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

type fields = map[string]any

var session, promptID string

func transcript() string { return filepath.Join(filepath.Dir(*logFile), session+".jsonl") }

func startSession(resumed string) {
	session = cmp.Or(resumed, rand.Text())
	source := "startup"
	if resumed != "" {
		source = "resume"
		logEntry("resumed")
	}
	hook("SessionStart", fields{"source": source})
}

// writeUsage adds a reply's token usage to the transcript. It writes the line twice, as Claude Code does for a reply with two parts.
func writeUsage() {
	line := fmt.Sprintf(`{"type":"assistant","message":{"id":%q,"usage":{"input_tokens":7,"cache_read_input_tokens":3,"output_tokens":2}}}`, rand.Text())
	appendLine(transcript(), line+"\n"+line)
}

func submitPrompt(text string) {
	promptID = rand.Text()
	hook("UserPromptSubmit", fields{"prompt": text})
	appendLine(transcript(), fmt.Sprintf(`{"type":"user","promptId":%q,"turnOrigin":"human"}`, promptID))
}

func finishReply() {
	writeUsage()
	hook("Stop", fields{"last_assistant_message": "noted"})
	appendLine(transcript(), `{"type":"system","subtype":"turn_duration"}`)
}

func hookCommand(name string, more fields) *exec.Cmd {
	var config struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	data, err := os.ReadFile(*settings)
	check(cmp.Or(err, json.Unmarshal(data, &config)))
	payload := fields{"hook_event_name": name, "session_id": session, "transcript_path": transcript(), "prompt_id": promptID}
	maps.Copy(payload, more)
	data, err = json.Marshal(payload)
	check(err)
	command := exec.Command("/bin/sh", "-c", "exec "+config.Hooks[name][0].Hooks[0].Command)
	command.Stdin = bytes.NewReader(data)
	return command
}

func hook(name string, more fields) { check(hookCommand(name, more).Run()) }

func sendNestedHooks() {
	hook("Stop", fields{"agent_id": "sub"})
	for _, name := range []string{"SessionStart", "UserPromptSubmit", "Stop"} {
		hook(name, fields{"session_id": "nested", "source": "startup"})
	}
	logEntry("passed on")
}

// useTool asks for approval through the hook, and also accepts y or n in the terminal.
// As with Claude Code, y leaves the hook running.
func useTool(kind string) {
	call := fields{"tool_name": "Bash", "tool_input": fields{"command": "make clean"}}
	if kind == "question" {
		call = fields{"tool_name": "AskUserQuestion", "tool_input": fields{
			"questions": []fields{{"question": "Which colour?", "options": []fields{{"label": "Red"}, {"label": "Blue"}}}},
		}}
	}
	request := hookCommand("PermissionRequest", call)
	reply := &strings.Builder{}
	answered := make(chan struct{})
	call["tool_use_id"] = rand.Text()
	request.Stdout = reply
	hook("PreToolUse", call)
	check(request.Start())
	go func() {
		defer close(answered)
		_ = request.Wait() // It may be killed.
	}()
	switch spin(answered) {
	case "":
		logEntry(strings.TrimSpace(reply.String()))
		if strings.Contains(reply.String(), `"allow"`) {
			hook("PostToolUse", call)
		}
	case "y":
		hook("PostToolUse", call)
	default:
		check(request.Process.Kill())
		appendLine(transcript(), fmt.Sprintf(`{"type":"user","promptId":%q,"message":{"content":[{"text":"[Request interrupted by user for tool use]"}]}}`, promptID))
		return
	}
	endTurn()
}
