package hooks

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/andon/andon/api"
)

// conversation is what the agent calls a session. /clear and /resume change it.
type conversation struct {
	ID         string `json:"id"`
	Transcript string `json:"transcript"`
	// HadTurn is what it takes for the agent to resume it.
	HadTurn bool `json:"had_turn"`
}

func (d *Driver) conversationFile() string { return filepath.Join(d.desk.Home, "conversation.json") }

// resumable gives the id of the last run's conversation, if there is one to go on with.
func (d *Driver) resumable() string {
	var last conversation
	if data, err := os.ReadFile(d.conversationFile()); err != nil || json.Unmarshal(data, &last) != nil || !last.HadTurn {
		return ""
	}
	if _, err := os.Stat(last.Transcript); err != nil {
		d.desk.Warn("the agent starts a new conversation, because its last one is gone: %v", err)
		return ""
	}
	return last.ID
}

// isOurs reports whether a hook is from the agent in the terminal, and follows
// that to a new conversation. One that begins in mid-turn is a nested agent's.
func (d *Driver) isOurs(e event) bool {
	now := d.conversation
	if e.Conversation != now.ID {
		if begins := e.Name == sessionStart || e.Name == promptSubmit || now.ID == ""; !begins || d.desk.InTurn() && e.Source != "clear" {
			return false
		}
		d.endTurn(api.OutcomeCancelled, "")
		now = conversation{ID: e.Conversation}
	}
	now.Transcript = e.Transcript
	now.HadTurn = now.HadTurn || e.Name == promptSubmit || e.Source == "resume" || e.Source == "fork"
	if now == d.conversation {
		return true
	}
	d.conversation = now
	if now.Transcript != "" {
		var counted int64 // by an earlier run, or in another session
		if info, err := os.Stat(now.Transcript); err == nil {
			counted = info.Size()
		}
		d.follow(now.Transcript, counted)
		data, _ := json.Marshal(now) // It has only strings.
		if err := renameio.WriteFile(d.conversationFile(), data, 0o600); err != nil {
			d.desk.Warn("this conversation can't be resumed: %v", err)
		}
	}
	return true
}

// transcript is a file of JSON lines that the agent adds to.
type transcript struct {
	path   string
	offset int64
	// Claude repeats a reply's usage with each of its parts.
	reply string
	usage api.Usage
}

func (d *Driver) follow(path string, offset int64) {
	if path != "" && d.transcripts[path] == nil {
		d.transcripts[path] = &transcript{path: path, offset: offset}
	}
}

func (d *Driver) readTranscripts() {
	for _, t := range d.transcripts {
		t.readOn(d.dialect)
	}
}

// readOn leaves a line that is still being written for the next time.
func (t *transcript) readOn(as dialect) {
	info, err := os.Stat(t.path)
	if err != nil || info.Size() <= t.offset {
		return
	}
	file, err := os.Open(t.path)
	if err != nil {
		return
	}
	defer file.Close()
	for lines := bufio.NewReader(io.NewSectionReader(file, t.offset, info.Size()-t.offset)); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		t.offset += int64(len(line))
		as.read(t, line)
	}
}
