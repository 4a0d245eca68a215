package bd

import (
	"fmt"
	"strings"
	"unicode"
)

// maxSection keeps a huge bead from filling the model's context before any work is done.
const maxSection = 16 << 10

// Brief is the first message of an agent that is to work on the bead. The operator's note ends it.
func (b Bead) Brief(note string) string {
	parts := []string{fmt.Sprintf("Work on bead %s: %s", b.ID, b.excerpt(b.Title))}
	for _, section := range [][2]string{
		{"Description", b.Description}, {"Design", b.Design}, {"Acceptance criteria", b.Acceptance}, {"Notes", b.Notes},
	} {
		if text := b.excerpt(section[1]); text != "" {
			parts = append(parts, "## "+section[0]+"\n\n"+text)
		}
	}
	parts = append(parts, "The bead is already claimed for you, and it closes when your work lands, so don't close it yourself.")
	return strings.TrimSpace(strings.Join(append(parts, note), "\n\n"))
}

// excerpt drops control characters, which a terminal would take for keys.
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
