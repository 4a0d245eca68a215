package git

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"
)

// ledger is what git's own history can't tell about a session's work. It is kept
// in the session's scratch folder, and written only by a landing, a rewind or a fork.
type ledger struct {
	// Landings has the id of every landing that took work from these files.
	Landings []string `json:"landings,omitempty"`
	// Taken has the commits that those landings made of what the agent had not committed.
	Taken []string `json:"taken,omitempty"`
	// Undone has the landings that a rewind went back past. The files no longer build on them.
	Undone []string `json:"undone,omitempty"`
	// Targets has the branches that the work was to land on. What the session takes from them is inherited.
	Targets []string `json:"targets,omitempty"`

	// A fork starts with the history of its origin, and with its origin's marks.
	Made     map[string]bool `json:"made,omitempty"`
	BaseTips []string        `json:"base_tips,omitempty"`
	Marks    []string        `json:"marks,omitempty"`
	Shared   []sharedWork    `json:"shared,omitempty"`
}

func (w Worktree) ledgerFile() string { return filepath.Join(w.Scratch, "ledger.json") }

func (w Worktree) readLedger() (l ledger, err error) {
	if w.Scratch == "" {
		return l, nil
	}
	text, err := os.ReadFile(w.ledgerFile())
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	}
	if err != nil {
		return l, err
	}
	err = json.Unmarshal(text, &l)
	return l, err
}

func (w Worktree) writeLedger(l ledger) error {
	text, err := json.Marshal(l)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(w.Scratch, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(w.ledgerFile(), text, 0o600, renameio.WithTempDir(w.Scratch))
}

// noteLanding records that the landing takes a commit, which it may have made itself.
func (l Landing) noteLanding(taken string, madeByLanding bool) error {
	record, err := l.readLedger()
	if err != nil {
		return err
	}
	record.Landings = withItem(record.Landings, l.Request.ID)
	if l.Request.Into != l.Base {
		record.Targets = withItem(record.Targets, l.Request.Into)
	}
	if madeByLanding {
		record.Taken = withItem(record.Taken, taken)
	}
	return l.writeLedger(record)
}

func withItem(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

const landingsTrailer = "Landings: "

// checkpointMessage is the message of a checkpoint's commit. It names the landings that
// the files build on, so that a rewind or a fork can take up the work as it was then.
func (w Worktree) checkpointMessage() string {
	message := "Checkpoint of session " + w.ID
	l, _ := w.readLedger() // Saving the files matters more. Without the names, less counts as landed.
	included := slices.DeleteFunc(l.Landings, func(id string) bool { return slices.Contains(l.Undone, id) })
	if len(included) == 0 {
		return message
	}
	return message + "\n\n" + landingsTrailer + strings.Join(included, " ")
}

// undoneAt returns the landings that a checkpoint's files do not build on.
func (h *history) undoneAt(ctx context.Context, checkpoint string) (undone []string, _ error) {
	lines, err := h.git.lines(ctx, "rev-list", "--no-walk", "--no-commit-header", "--format=%T%n%ct%n%B", checkpoint, "--")
	if err != nil {
		return nil, err
	}
	tree := lines[0]
	savedAt, _ := strconv.ParseInt(lines[1], 10, 64)
	var included []string
	for _, line := range lines[2:] {
		if ids, ok := strings.CutPrefix(line, landingsTrailer); ok {
			included = strings.Fields(ids)
		}
	}
	for _, mark := range h.marks {
		switch {
		case mark.tree == tree:
			// Files that have not changed get no new checkpoint, so this one may be older than their landing.
			included = append(included, mark.id)
		case !slices.Contains(h.ledger.Landings, mark.id) && mark.time <= savedAt: // The first release kept no ledger.
			included = append(included, mark.id)
		}
	}
	return h.marks.without(included).ids(), nil
}

func (w Worktree) rememberedFile() string { return filepath.Join(w.Scratch, "inherited") }

// rememberedTips returns the commits that the session was seen to inherit. They
// stand in for the base's reflog, which the user may expire or turn off.
func (w Worktree) rememberedTips() []string {
	if w.Scratch == "" {
		return nil
	}
	return slices.DeleteFunc(strings.Fields(readLine(w.rememberedFile())), func(id string) bool { return !isObjectID(id) })
}

func (h *history) remember(frontier []string) {
	w := h.worktree
	known := append(w.rememberedTips(), h.first)
	for _, commit := range frontier {
		_, madeHere := h.made[commit]
		if w.Scratch == "" || madeHere || slices.Contains(known, commit) || slices.Contains(h.marks.works(), commit) {
			continue
		}
		// A failure loses only the second copy of what the reflog says.
		if file, err := os.OpenFile(w.rememberedFile(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
			_, _ = file.WriteString("\n" + commit + "\n")
			_ = file.Close()
		}
	}
}
