package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/console"
	"github.com/andon/andon/internal/cli/render"
)

// maxMenuBeads is how many beads fit on a screen above the question.
const maxMenuBeads = 15

// chooseBead returns text if it is a bead's id. Otherwise it searches for text, and asks the user to choose from
// the results.
func chooseBead(ctx context.Context, a *app, repo, text string) (string, error) {
	prompt, interactive := console.NewPrompt()
	for {
		found, err := readBacklog(ctx, a, repo, text)
		if err != nil {
			return "", err
		}
		if at := slices.IndexFunc(found, func(bead api.Bead) bool { return bead.ID == text }); at >= 0 {
			return idUnlessBlocked(found[at])
		}
		if len(found) == 0 {
			return "", noBeadsError(text)
		}
		offered := found[:min(len(found), maxMenuBeads)]
		menu := beadMenu(offered, len(found), interactive)
		if !interactive {
			return "", api.Invalid(codeNoBeadChosen, "name one of these by its id:\n%s", menu)
		}
		text = prompt.Ask(menu + "\nA number, an id, or words to search for: ")
		if text == "" {
			return "", api.Invalid(codeNoBeadChosen, "no bead was chosen")
		}
		if n, err := strconv.Atoi(text); err == nil && n >= 1 && n <= len(offered) {
			return idUnlessBlocked(offered[n-1])
		}
	}
}

// idUnlessBlocked rejects a blocked bead early, since its session could only fail. The worker checks again when it
// claims the bead.
func idUnlessBlocked(bead api.Bead) (string, error) {
	if bead.Stage == api.StageBlocked {
		return "", api.Conflict(codeBeadBlocked, "%s is blocked by %s", bead.ID, render.IDs(bead.BlockedBy)).
			WithHint("close and land what blocks it first")
	}
	return bead.ID, nil
}

func beadMenu(offered []api.Bead, total int, numbered bool) string {
	var t render.Table
	for i, bead := range offered {
		row := []string{bead.ID, render.Stage(bead), render.Priority(bead), render.Excerpt(bead.Title)}
		if numbered {
			row = slices.Insert(row, 0, strconv.Itoa(i+1))
		}
		t.Add(row...)
	}
	lines := t.Lines(0)
	if more := total - len(offered); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}
