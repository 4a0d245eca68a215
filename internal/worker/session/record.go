package session

import (
	"os"
	"path/filepath"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/lib/jsonfile"
)

const recordFile = "record.json"

// Record is what a worker keeps on disk about a session. It is saved before each step that it
// describes, so that the next worker process can finish or undo that step after a kill.
type Record struct {
	Runtime string `json:"runtime"`
	// Dir is the top of the folder that the session works in. It is empty until the first start has chosen it.
	Dir string `json:"dir"`
	// Checkout is nil if Dir is not in a git repository.
	Checkout *git.Worktree `json:"checkout,omitempty"`
	// WorktreeCreated is true once the worktree has been created completely.
	WorktreeCreated bool `json:"made,omitempty"`
	// SetupPassed is true once the repo's setup has passed in the worktree.
	SetupPassed bool         `json:"set_up,omitempty"`
	Port        int          `json:"port,omitempty"`
	Protocol    api.Protocol `json:"protocol"`
	// NotifyOnInput is true if the holder delivers messages by typing them into the agent's terminal. The worker must then
	// notify the holder before it sends a person's input, so that the two don't mix.
	NotifyOnInput bool `json:"courier,omitempty"`
}

// ReadRecord reads the record in a session's folder, without loading the session.
func ReadRecord(sessionDir string) (Record, error) {
	var rec Record
	err := jsonfile.Read(filepath.Join(sessionDir, recordFile), &rec)
	return rec, err
}

// OwnsWorktree reports whether the session has a worktree of its own, as opposed to working in the user's folder.
func (r Record) OwnsWorktree() bool { return r.Checkout != nil && r.Checkout.Owned }

// subdir returns the folder in Dir where the session's programs run. That is the folder that the session was started
// from or, if the worktree lacks it, the nearest parent folder that exists.
func (r Record) subdir() string {
	if !r.OwnsWorktree() {
		return ""
	}
	for dir := filepath.Clean(r.Checkout.Subdir); dir != "."; dir = filepath.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(r.Dir, dir)); err == nil && info.IsDir() {
			return dir
		}
	}
	return ""
}
