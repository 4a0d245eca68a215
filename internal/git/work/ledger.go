package work

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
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

func ledgerFile(w git.Worktree) string { return filepath.Join(w.Scratch, "ledger.json") }

func ReadLedger(w git.Worktree) (l ledger, err error) {
	if w.Scratch == "" {
		return l, nil
	}
	text, err := os.ReadFile(ledgerFile(w))
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	}
	if err != nil {
		return l, err
	}
	err = json.Unmarshal(text, &l)
	return l, err
}

func WriteLedger(w git.Worktree, l ledger) error {
	text, err := json.Marshal(l)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(w.Scratch, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(ledgerFile(w), text, 0o600, renameio.WithTempDir(w.Scratch))
}

func rememberedFile(w git.Worktree) string { return filepath.Join(w.Scratch, "inherited") }

// rememberedTips returns the commits that the session was seen to inherit. They
// stand in for the base's reflog, which the user may expire or turn off.
func rememberedTips(w git.Worktree) []string {
	if w.Scratch == "" {
		return nil
	}
	return slices.DeleteFunc(strings.Fields(fsutil.ReadLine(rememberedFile(w))), func(id string) bool { return !gitcmd.IsObjectID(id) })
}

func (h *History) remember(frontier []string) {
	w := h.worktree
	known := append(rememberedTips(w), h.first)
	for _, commit := range frontier {
		_, madeHere := h.made[commit]
		if w.Scratch == "" || madeHere || slices.Contains(known, commit) || slices.Contains(h.Marks.works(), commit) {
			continue
		}
		// A failure loses only the second copy of what the reflog says.
		if file, err := os.OpenFile(rememberedFile(w), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
			_, _ = file.WriteString("\n" + commit + "\n")
			_ = file.Close()
		}
	}
}
