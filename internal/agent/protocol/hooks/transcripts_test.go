package hooks

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/internal/agent"
)

// growingFile is a stand-in for a disk with a transcript on it, and for the dialect that reads the transcript.
type growingFile struct {
	agent.Disk
	Dialect
	content []byte
	lines   string
}

func (g *growingFile) ReadFile(_ string, offset, limit int64) ([]byte, int64, error) {
	size := int64(len(g.content))
	return g.content[offset:min(offset+limit, size)], size, nil
}

func (g *growingFile) ReadTranscriptLine(_ *Transcript, line []byte) { g.lines += string(line) + "|" }

func FuzzEachLineOfATranscriptIsReadOnceAndWholeHoweverItGrows(f *testing.F) {
	f.Add([]byte("{}\n\n{\"a\":1}\nunfinished"), uint8(2))
	f.Fuzz(func(t *testing.T, content []byte, step uint8) {
		var file growingFile
		var followed Transcript
		for piece := range slices.Chunk(content, int(step)+1) {
			file.content = append(file.content, piece...)
			followed.readNewLines(&file, &file)
		}
		whole := string(content[:bytes.LastIndexByte(content, '\n')+1])
		assert.Equal(t, strings.ReplaceAll(whole, "\n", "\n|"), file.lines)
	})
}
