package git

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// ledger is what git's own history can't tell about a session's work. It is kept
// in the session's scratch folder, and written only by a landing, a rewind or a fork.
type ledger struct {
	// Landings has the id of every landing that took work from these files.
	Landings []string `json:"landings,omitempty"`
	// Undone has the landings that a rewind went back past. The files no longer build on them.
	Undone []string `json:"undone,omitempty"`

	// A fork starts with what was known about its origin's commits, and with its origin's marks.
	Authored []string `json:"authored,omitempty"`
	BaseTips []string `json:"base_tips,omitempty"`
	Marks    []string `json:"marks,omitempty"`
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
	return l, json.Unmarshal(text, &l)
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
