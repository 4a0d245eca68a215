package agent

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/andon/andon/api"
)

// The longest texts that are journaled, in bytes.
const (
	maxToolText = 128 << 10
	maxError    = 4 << 10
)

// NewEdit describes a change to a file, given its content before and after.
func NewEdit(path, before, after string) api.Edit {
	return PatchEdit(path, udiff.Unified(path, path, before, after))
}

// PatchEdit describes a change to a file, given its unified diff. A long diff is cut at the end of a line.
func PatchEdit(path, patch string) api.Edit {
	if len(patch) > maxToolText {
		patch = patch[:strings.LastIndexByte(patch[:maxToolText], '\n')+1]
	}
	return api.Edit{Path: path, Patch: patch}
}

// cutNote returns the note that stands in for removed text.
func cutNote(length int) string {
	if length == 0 {
		return ""
	}
	return fmt.Sprintf("\n[%d bytes cut]\n", length)
}

// shorten removes the middle of a long text. The start usually says what the text is, and the end has the result.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit/2]+cutNote(len(text)-limit)+text[len(text)-limit/2:], "")
}

// firstLine shortens a text to a title.
func firstLine(text string) string {
	const width = 200
	line, _, more := strings.Cut(strings.TrimSpace(text), "\n")
	if more || len(line) > width {
		line = strings.ToValidUTF8(line[:min(len(line), width)], "") + "…"
	}
	return line
}

// HideSecrets replaces the secrets in a text with "[hidden]". Each line of a secret is matched separately.
// All matches are found before any is replaced, so that nothing remains of secrets that overlap.
func HideSecrets(text string, secrets []string) string {
	type span struct{ start, end int }
	var spans []span
	for line := range strings.Lines(strings.Join(secrets, "\n")) {
		line = strings.TrimSpace(line)
		for from := 0; line != ""; from++ {
			index := strings.Index(text[from:], line)
			if index < 0 {
				break
			}
			from += index
			spans = append(spans, span{from, from + len(line)})
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var shown strings.Builder
	done := 0
	for _, secret := range spans {
		if secret.start >= done {
			shown.WriteString(text[done:secret.start] + "[hidden]")
		}
		done = max(done, secret.end)
	}
	return shown.String() + text[done:]
}
