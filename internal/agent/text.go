package agent

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/andon/andon/api"
)

const (
	maxToolText = 128 << 10
	maxError    = 4 << 10
)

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
func (d *Controller) quote(text string) string { return shorten(Hide(text, d.Secrets), maxError) }

// Hide takes secrets out of a text, each line of them by itself. It finds them all
// before it replaces any, so that nothing is left of one that overlaps another.
func Hide(text string, secrets []string) string {
	var spans [][2]int
	for line := range strings.Lines(strings.Join(secrets, "\n")) {
		line = strings.TrimSpace(line)
		for from := 0; line != ""; from++ {
			at := strings.Index(text[from:], line)
			if at < 0 {
				break
			}
			from += at
			spans = append(spans, [2]int{from, from + len(line)})
		}
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return a[0] - b[0] })
	var shown strings.Builder
	done := 0
	for _, span := range spans {
		if span[0] >= done {
			shown.WriteString(text[done:span[0]] + "[hidden]")
		}
		done = max(done, span[1])
	}
	return shown.String() + text[done:]
}
