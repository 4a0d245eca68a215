package work

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/lib/jsonfile"
)

// Ledger records what git's own history can't show about a session's work. It is a file in the session's scratch
// folder, and only a landing, a rewind or a fork writes it.
type Ledger struct {
	// Landings has the id of every landing that took work from these files.
	Landings []string `json:"landings,omitempty"`
	// Taken has the commits that those landings made from the agent's uncommitted changes.
	Taken []string `json:"taken,omitempty"`
	// Undone has the landings that a rewind went back past. The files no longer build on them.
	Undone []string `json:"undone,omitempty"`
	// Rewound has the commits that a rewind took out of the files, but left on the branch.
	Rewound []string `json:"rewound,omitempty"`
	// Targets has the branches, other than the base, that the session has tried to land on. What the session merges
	// from them is inherited.
	Targets []string `json:"targets,omitempty"`

	// The remaining fields are set only for a fork, which starts with the history and the landing marks of its origin.

	// Made has the origin's commits that count as the fork's own.
	Made localCommits `json:"made,omitempty"`
	// BaseTips has the commits that the base had pointed to since the origin began.
	BaseTips []string `json:"base_tips,omitempty"`
	// Marks has the commits that store the origin's landing marks.
	Marks []string `json:"marks,omitempty"`
	// Shared has what the fork started with, after what each of its origins started with.
	Shared []forkPoint `json:"shared,omitempty"`
}

func ledgerFile(w git.Worktree) string { return filepath.Join(w.Scratch, "ledger.json") }

// ReadLedger returns the session's ledger, which is empty if none was written yet.
func ReadLedger(w git.Worktree) (l Ledger, err error) {
	if w.Scratch == "" {
		return l, nil
	}
	err = jsonfile.Read(ledgerFile(w), &l)
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	}
	return l, err
}

// WriteLedger atomically replaces the session's ledger.
func WriteLedger(w git.Worktree, l Ledger) error {
	text, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return fsutil.WriteAtomic(ledgerFile(w), text)
}

func rememberedFile(w git.Worktree) string { return filepath.Join(w.Scratch, "inherited") }

// rememberedTips returns the commits that the session was seen to inherit. They replace the base's reflog if the
// user has expired it or turned it off.
func rememberedTips(w git.Worktree) []string {
	if w.Scratch == "" {
		return nil
	}
	return slices.DeleteFunc(strings.Fields(fsutil.ReadLine(rememberedFile(w))), func(id string) bool { return !gitcmd.IsObjectID(id) })
}

// remember adds the inherited commits of a frontier to those that rememberedTips returns.
func (h *History) remember(frontier []string) {
	w := h.worktree
	known := append(rememberedTips(w), h.first)
	for _, commit := range frontier {
		madeHere := h.local.has(commit)
		if w.Scratch == "" || madeHere || slices.Contains(known, commit) || slices.Contains(h.Marks.works(), commit) {
			continue
		}
		// A failure is ignored, because it only loses a second copy of what the reflog says.
		if file, err := os.OpenFile(rememberedFile(w), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
			_, _ = file.WriteString("\n" + commit + "\n")
			_ = file.Close()
		}
	}
}
