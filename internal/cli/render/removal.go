package render

import (
	"fmt"

	"github.com/andon/andon/api"
)

// PruneTable returns the table of andon prune.
func PruneTable(sessions []api.Pruned, dryRun bool) Table {
	var t Table
	t.Add("ID", "TITLE", "RESULT")
	for _, pruned := range sessions {
		t.Add(pruned.SessionID, Excerpt(pruned.Title), prunedText(pruned, dryRun))
	}
	return t
}

func prunedText(p api.Pruned, dryRun bool) string {
	switch {
	case p.Kept != nil && p.Removed:
		return Removal(p.Removal) + "; its history is kept: " + p.Kept.Detail
	case p.Kept != nil:
		return "kept: " + p.Kept.Detail
	case dryRun:
		return fmt.Sprintf("would delete %d events", p.Events)
	}
	return fmt.Sprintf("deleted %d events; %s", p.Events, Removal(p.Removal))
}

// Removal says where the work of a removed session is kept.
func Removal(r api.Removal) string {
	text := "removed"
	if r.KeptBranch != "" {
		text += "; its commits stay on " + r.KeptBranch
	}
	if r.TrashRef != "" {
		text += "; its uncommitted work is in " + r.TrashRef
	}
	if len(r.KeptRefs) > 0 {
		text += "; work that only a checkpoint or an amended landing had is in " + Paths(r.KeptRefs)
	}
	if r.KeptDir != "" {
		text += "; work that is not in git is in " + Path(r.KeptDir) + " until you delete it: " + Paths(r.KeptPaths)
	}
	if r.IgnoredDir != "" {
		text += "; its ignored files wait 14 days in " + Path(r.IgnoredDir)
	}
	if r.TrashDir != "" && r.KeptDir == "" && r.IgnoredDir == "" { // as in an event that an older version logged
		text += "; what git does not hold is in " + Path(r.TrashDir)
	}
	return text
}
