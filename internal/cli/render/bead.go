package render

import (
	"cmp"
	"fmt"

	"github.com/andon/andon/api"
)

// Stage returns a bead's stage, or bd's own status for a bead that is in no stage.
func Stage(bead api.Bead) string {
	switch bead.Stage {
	case api.StageUnmerged:
		return "closed, not merged"
	case api.StageOther:
		return cmp.Or(bead.Status, string(bead.Stage))
	default:
		return string(bead.Stage)
	}
}

// Priority returns a bead's priority, such as "P1".
func Priority(bead api.Bead) string { return fmt.Sprint("P", bead.Priority) }

func beadText(s api.Session) string {
	text := s.Bead
	if s.Assignment != nil {
		text = fmt.Sprintf("%s  P%d  %s", s.Bead, s.Assignment.Priority, Excerpt(s.Assignment.Title))
	}
	if s.Dispatched {
		text += "  (dispatched)"
	}
	return text
}

// BeadChangeLines returns a line for each change that a session made to a bead.
func BeadChangeLines(touches []api.BeadTouch) (lines []string) {
	for _, touch := range touches {
		lines = append(lines, beadChangeText(touch))
	}
	return lines
}

func beadChangeText(touch api.BeadTouch) string {
	return fmt.Sprintf("%s %s  %s", touch.Action, touch.ID, Excerpt(touch.Title))
}

// BeadTable returns the table of andon beads.
func BeadTable(beads []api.Bead) Table {
	t := Table{Fit: true}
	t.Add("ID", "STAGE", "PRI", "SESSION", "WAITS FOR", "TITLE")
	for _, bead := range beads {
		t.Add(bead.ID, Stage(bead), Priority(bead), bead.SessionID, IDs(bead.BlockedBy), bead.Title)
	}
	t.DropEmptyColumns()
	return t
}
