package hooks

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

// conversation is what the agent calls a session. /clear and /resume change it.
type conversation struct {
	ID         string `json:"id"`
	Transcript string `json:"transcript"`
	// HadTurn is what it takes for the agent to resume it.
	HadTurn bool `json:"had_turn"`
	// PromptArgument is a prompt that was on the agent's command line, and must not be given again.
	PromptArgument string `json:"prompt_argument,omitempty"`
}

func (d *Driver) conversationFile() string { return filepath.Join(d.desk.Notes, "conversation.json") }

// resumable returns the last run's conversation, if there is one to go on with.
func (d *Driver) resumable() conversation {
	var last conversation
	if data, err := os.ReadFile(d.conversationFile()); err != nil || json.Unmarshal(data, &last) != nil || !last.HadTurn {
		return conversation{}
	}
	if _, _, err := d.desk.Disk.ReadFile(last.Transcript, 0, 0); err != nil {
		d.desk.Warn("the agent starts a new conversation, because its last one is gone: %v", err)
		return conversation{}
	}
	return last
}

// isOurs reports whether a hook is from the agent in the terminal, and follows
// that to a new conversation. One that begins in mid-turn is a nested agent's.
func (d *Driver) isOurs(e event) bool {
	now := d.conversation
	if e.Conversation != now.ID {
		begins := e.Name == sessionStart || e.Name == promptSubmit || now.ID == ""
		switches := e.Source == "clear" || !d.turn.replying && (e.Source == "resume" || e.Source == "fork")
		if !begins || d.turn.open && !switches {
			return false
		}
		d.noticeRefusals()
		d.turn.leaveConversation()
		now = conversation{ID: e.Conversation, PromptArgument: now.PromptArgument}
	}
	if e.Name == promptSubmit && d.delivery == nil && !d.keyPressed && slices.Contains(d.argv[1:], e.Prompt) {
		now.PromptArgument = e.Prompt
	}
	now.Transcript = e.Transcript
	now.HadTurn = now.HadTurn || e.Name == promptSubmit || e.Source == "resume" || e.Source == "fork"
	if now == d.conversation {
		return true
	}
	d.conversation = now
	if now.Transcript != "" {
		if e.Source == "startup" || e.Source == "clear" {
			d.follow(now.Transcript, 0, "")
		} else {
			d.followFromEnd(now.Transcript, "")
		}
		d.saveConversation()
	}
	return true
}

// saveConversation makes the current conversation the one to resume, unless it is a side chat.
func (d *Driver) saveConversation() {
	if d.isSideChat(d.conversation.Transcript) {
		return
	}
	data, _ := json.Marshal(d.conversation) // It has only strings.
	if err := renameio.WriteFile(d.conversationFile(), data, 0o600); err != nil {
		d.desk.Warn("this conversation can't be resumed: %v", err)
	}
}

// headerLimit covers the first line of a Codex transcript, which has the system prompt.
const headerLimit = 1 << 20

// isSideChat reports whether a transcript is that of Codex's /side, whose model is told
// not to continue the task. Hooks don't say so, but the transcript's first line does.
func (d *Driver) isSideChat(path string) bool {
	start, _, _ := d.desk.Disk.ReadFile(path, 0, headerLimit) // It may not be there yet.
	line, _, _ := bytes.Cut(start, []byte("\n"))
	var header struct {
		Payload struct {
			Source string `json:"thread_source"`
		}
	}
	return json.Unmarshal(line, &header) == nil && header.Payload.Source == "tui_side_chat"
}

// transcript is a file of JSON lines that the agent adds to.
type transcript struct {
	path     string
	offset   int64
	subagent string // its id, if this is a sub-agent's
	// Claude repeats a reply's usage with each of its parts.
	reply string
	usage api.Usage
}

func (d *Driver) follow(path string, offset int64, subagent string) {
	if path != "" && d.transcripts[path] == nil {
		d.transcripts[path] = &transcript{path: path, offset: offset, subagent: subagent}
	}
}

// followFromEnd skips what a transcript has from an earlier run, or from another conversation.
func (d *Driver) followFromEnd(path, subagent string) {
	_, size, _ := d.desk.Disk.ReadFile(path, 0, 0) // It may not be there yet.
	d.follow(path, size, subagent)
}

func (d *Driver) readTranscripts() {
	for _, t := range d.transcripts {
		t.readOn(d.desk.Disk, d.dialect)
	}
	d.acceptLoggedPrompt()
}

// transcriptPiece is how much is read at once. A longer line, such as an image, is skipped.
const transcriptPiece = 8 << 20

// readOn leaves a line that is still being written for the next time.
func (t *transcript) readOn(disk agent.Disk, as dialect) {
	for more := true; more; {
		piece, _, _ := disk.ReadFile(t.path, t.offset, transcriptPiece) // It may not be there yet.
		whole := piece[:bytes.LastIndexByte(piece, '\n')+1]
		for line := range bytes.Lines(whole) {
			as.read(t, line)
		}
		more = len(piece) == transcriptPiece
		if more && len(whole) == 0 {
			whole = piece
		}
		t.offset += int64(len(whole))
	}
}
