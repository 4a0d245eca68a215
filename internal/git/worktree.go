package git

import (
	"cmp"
	"path/filepath"

	"github.com/andon/andon/api"
)

const stampPrefix = "made by Andon for session "

// Worktree describes where a session works: a worktree that Andon made, or the user's own folder. It is stored in
// the session's record before anything is created, so that any step can be repeated after a crash.
type Worktree struct {
	api.Worktree

	Repo      string `json:"repo"`               // the top of the user's checkout; empty outside git
	MainRepo  string `json:"main_repo"`          // the main checkout, of which Repo may be a linked worktree
	CommonDir string `json:"common_dir"`         // the git folder that all the checkouts share
	GitDir    string `json:"git_dir"`            // Repo's own git folder
	BaseRef   string `json:"base_ref,omitempty"` // the local or remote-tracking branch that the session started from
	Owned     bool   `json:"owned"`              // Andon made Path, and may remove it
	ID        string `json:"id"`
	Scratch   string `json:"scratch"`        // the scratch folder, for caches and small records; it holds no work
	Race      string `json:"race,omitempty"` // the session's race, if any; only one session of a race will land

	// Subdir is the folder that the session was started from, relative to Repo. It is empty for the top.
	Subdir string `json:"subdir,omitempty"`
	// FormerRepo and FormerMainRepo are where the repository was when the session started, if the repository has moved
	// since then.
	FormerRepo     string `json:"former_repo,omitempty"`
	FormerMainRepo string `json:"former_main_repo,omitempty"`

	// StartCommit and StartFiles are set only for a fork. Its branch starts at StartCommit, and its files come from
	// the checkpoint whose commit is StartFiles.
	StartCommit string `json:"start_commit,omitempty"`
	StartFiles  string `json:"start_files,omitempty"`
	// Distrusted means that the files which the worktree starts with came from a sandbox. See Distrust.
	Distrusted bool `json:"distrusted,omitempty"`
}

// BranchRef returns the full name of the session's branch.
func (w Worktree) BranchRef() string { return "refs/heads/" + w.Branch }

// Stamp returns the text that is written to the branch's reflog and to the registration, to prove that Andon made
// them for this session.
func (w Worktree) Stamp() string { return stampPrefix + w.ID }

// PartialDir returns where the folder is kept while it is being recreated or deleted, so that Path never holds half
// a checkout. Nothing in it is work.
func (w Worktree) PartialDir() string {
	return filepath.Join(filepath.Dir(w.Path), "."+w.ID+".partial")
}

// BranchStart returns the commit at which the session's branch is created.
func (w Worktree) BranchStart() string { return cmp.Or(w.StartCommit, w.BaseCommit) }

// RefPrefix returns the common prefix of the session's refs of one kind, such as "checkpoints".
func (w Worktree) RefPrefix(kind string) string { return "refs/andon/" + kind + "/" + w.ID }

// TrashRef returns the ref under which a forced removal saves the session's unsaved work.
func (w Worktree) TrashRef() string { return w.RefPrefix("trash") }
