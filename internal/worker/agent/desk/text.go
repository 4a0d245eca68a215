package desk

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/andon/andon/api"
)

const (
	maxToolText = 128 << 10
	maxError    = 4 << 10
	// MaxLine is the longest line of an agent's protocol that is read whole.
	MaxLine = 8 << 20
)

// Line is one line of an agent's output, without its end.
type Line struct {
	Text []byte
	Cut  int // how many more bytes it had, past MaxLine
}

// Lines splits output at LF alone: U+2028 and CR are text. A line of any length
// takes bounded memory.
func Lines(output io.Reader) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		reader := bufio.NewReaderSize(output, 32<<10)
		for line := (Line{}); ; {
			piece, err := reader.ReadSlice('\n')
			piece = bytes.TrimSuffix(piece, []byte("\n"))
			room := min(len(piece), MaxLine-len(line.Text))
			line.Text, line.Cut = append(line.Text, piece[:room]...), line.Cut+len(piece)-room
			if errors.Is(err, bufio.ErrBufferFull) {
				continue
			}
			if len(line.Text) > 0 && !yield(line) || err != nil {
				return
			}
			line = Line{}
		}
	}
}

// NewEdit describes a change from one text of a file to another.
func NewEdit(path, before, after string) api.Edit {
	return PatchEdit(path, udiff.Unified(path, path, before, after))
}

// PatchEdit describes a change by its unified diff. A long one loses its end.
func PatchEdit(path, patch string) api.Edit {
	if len(patch) > maxToolText {
		patch = patch[:strings.LastIndexByte(patch[:maxToolText], '\n')+1]
	}
	return api.Edit{Path: path, Patch: patch}
}

func cutNote(length int) string {
	if length == 0 {
		return ""
	}
	return fmt.Sprintf("\n[%d bytes cut]\n", length)
}

// shorten keeps both ends of a long text: one says what it is, the other how it went.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit/2]+cutNote(len(text)-limit)+text[len(text)-limit/2:], "")
}

func firstLine(text string) string {
	const width = 200
	line, _, more := strings.Cut(strings.TrimSpace(text), "\n")
	if more || len(line) > width {
		line = strings.ToValidUTF8(line[:min(len(line), width)], "") + "…"
	}
	return line
}

// quote makes an agent's error fit for the log.
func (d *Desk) quote(text string) string { return shorten(Hide(text, d.Secrets), maxError) }

// Hide takes secrets out of a text.
func Hide(text string, secrets []string) string {
	// The longest goes first, in case it holds another.
	for _, secret := range slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return len(b) - len(a) }) {
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); line != "" {
				text = strings.ReplaceAll(text, line, "[hidden]")
			}
		}
	}
	return text
}
