package bd

import (
	"fmt"
	"strings"
	"unicode"
)

// maxSection keeps a huge bead from filling the model's context before any work is done.
const maxSection = 16 << 10

// Brief returns the first message for an agent that is to work on the bead. It ends with the operator's note.
func (b Bead) Brief(note string) string {
	parts := []string{fmt.Sprintf("Work on bead %s: %s", b.ID, b.excerpt(b.Title))}
	sections := []struct{ heading, text string }{
		{"Description", b.Description}, {"Design", b.Design}, {"Acceptance criteria", b.Acceptance}, {"Notes", b.Notes},
	}
	for _, section := range sections {
		if text := b.excerpt(section.text); text != "" {
			parts = append(parts, "## "+section.heading+"\n\n"+text)
		}
	}
	parts = append(parts, "The bead is already claimed for you, and it closes when your work lands, so don't close it yourself.")
	return strings.TrimSpace(strings.Join(append(parts, note), "\n\n"))
}

// excerpt shortens a text to maxSection, and removes control characters, which a terminal would treat as key presses.
func (b Bead) excerpt(text string) string {
	text = strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text))
	if len(text) > maxSection {
		text = fmt.Sprintf("%s\n[Cut short. `bd show %s` has the rest.]", strings.ToValidUTF8(text[:maxSection], ""), b.ID)
	}
	return text
}
