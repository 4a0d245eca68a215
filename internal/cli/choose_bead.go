package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/console"
	"github.com/andon/andon/internal/cli/render"
)

// maxMenuBeads fit on a screen, with the question under them.
const maxMenuBeads = 15

// chooseBead gives the bead whose id is text. Any other text is a search, from which only a human may choose.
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
			return "", fmt.Errorf("name one of these by its id:\n%s", menu)
		}
		text = prompt.Ask(menu + "\nA number, an id, or words to search for: ")
		if text == "" {
			return "", errors.New("no bead was chosen")
		}
		if n, err := strconv.Atoi(text); err == nil && n >= 1 && n <= len(offered) {
			return idUnlessBlocked(offered[n-1])
		}
	}
}

// idUnlessBlocked spares the user a session that could only fail. The claim itself has the last word.
func idUnlessBlocked(bead api.Bead) (string, error) {
	if bead.Stage == api.StageBlocked {
		return "", fmt.Errorf("%s is blocked by %s\nclose and land what blocks it first", bead.ID, render.IDs(bead.BlockedBy))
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
