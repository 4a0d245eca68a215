package hooks

import (
	"bytes"

	"github.com/andon/andon/internal/agent"
)

// transcriptChunkSize is how much of a transcript is read at once. A longer line, such as one with an image, is skipped.
const transcriptChunkSize = 8 << 20

// Transcript is a file of JSON lines in which the agent logs a conversation.
type Transcript struct {
	Path string
	// Subagent is the id of the sub-agent that writes it, or empty for the main agent.
	Subagent string

	offset int64 // where the first unread line starts
}

// Transcripts are the transcripts that are being followed. Each sub-agent has its own.
type Transcripts struct {
	disk   agent.Disk
	byPath map[string]*Transcript
}

// FollowFromEnd starts to follow a transcript. It skips the lines that are there already,
// which come from an earlier run or another conversation.
func (ts *Transcripts) FollowFromEnd(path, subagent string) {
	_, size, _ := ts.disk.ReadFile(path, 0, 0) // The file may not exist yet.
	ts.follow(path, size, subagent)
}

func (ts *Transcripts) follow(path string, offset int64, subagent string) {
	if path != "" && ts.byPath[path] == nil {
		ts.byPath[path] = &Transcript{Path: path, Subagent: subagent, offset: offset}
	}
}

// readNewLines passes each new line to the dialect. A line that is still being written is left for the next call.
func (t *Transcript) readNewLines(disk agent.Disk, dialect Dialect) {
	for {
		chunk, _, _ := disk.ReadFile(t.Path, t.offset, transcriptChunkSize) // The file may not exist yet.
		consumed := chunk[:bytes.LastIndexByte(chunk, '\n')+1]
		for line := range bytes.Lines(consumed) {
			dialect.ReadTranscriptLine(t, line)
		}
		isFull := len(chunk) == transcriptChunkSize
		if isFull && len(consumed) == 0 {
			consumed = chunk
		}
		t.offset += int64(len(consumed))
		if !isFull {
			return
		}
	}
}
