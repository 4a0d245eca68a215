package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/api"
)

// offeredBeads fit on a screen, with the question under them.
const offeredBeads = 15

// chooseBead gives the bead whose id is text. Any other text is a search, from which only a human may choose.
func (a *app) chooseBead(ctx context.Context, repo, text string) (string, error) {
	interactive, answers := isTerminal(os.Stdin) && isTerminal(os.Stderr), bufio.NewScanner(os.Stdin)
	for {
		found, err := a.readBacklog(ctx, repo, text)
		if err != nil {
			return "", err
		}
		if at := slices.IndexFunc(found, func(bead api.Bead) bool { return bead.ID == text }); at >= 0 {
			return startable(found[at])
		}
		if len(found) == 0 {
			return "", noBeads(text)
		}
		offered := found[:min(len(found), offeredBeads)]
		menu := beadMenu(offered, len(found), interactive)
		if !interactive {
			return "", fmt.Errorf("name one of these by its id:\n%s", menu)
		}
		fmt.Fprintf(os.Stderr, "%s\nA number, an id, or words to search for: ", menu)
		if !answers.Scan() || strings.TrimSpace(answers.Text()) == "" {
			return "", errors.New("no bead was chosen")
		}
		text = strings.TrimSpace(answers.Text())
		if n, err := strconv.Atoi(text); err == nil && n >= 1 && n <= len(offered) {
			return startable(offered[n-1])
		}
	}
}

// startable spares the user a session that could only fail. The claim itself has the last word.
func startable(bead api.Bead) (string, error) {
	if bead.Stage == api.StageBlocked {
		return "", fmt.Errorf("%s is blocked by %s\nclose and land what blocks it first", bead.ID, someOf(bead.BlockedBy))
	}
	return bead.ID, nil
}

func beadMenu(offered []api.Bead, total int, numbered bool) string {
	var t table
	for i, bead := range offered {
		row := []string{bead.ID, stageText(bead), priorityText(bead), excerpt(bead.Title)}
		if numbered {
			row = slices.Insert(row, 0, strconv.Itoa(i+1))
		}
		t.add(row...)
	}
	lines := t.lines(0)
	if more := total - len(offered); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}
