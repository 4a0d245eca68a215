package holder

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const quotedLines = 5

// quote makes the last lines of a terminal's output fit for the event log.
func quote(output string, secrets []string) string {
	text := strings.ToValidUTF8(ansi.Strip(output), "")
	// The longest goes first, in case it holds another.
	for _, secret := range slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return len(b) - len(a) }) {
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); line != "" {
				text = strings.ReplaceAll(text, line, "[hidden]")
			}
		}
	}
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' })
	return strings.Join(lines[max(len(lines)-quotedLines, 0):], "\n")
}
