package git

import (
	"cmp"
	"path/filepath"

	"github.com/andon/andon/api"
)

// Worktree is where a session works. It is stored before it is created, and
// every method may be called again after a crash.
type Worktree struct {
	api.Worktree
	Repo      string `json:"repo"`               // the top of the user's checkout; empty outside git
	MainRepo  string `json:"main_repo"`          // the main checkout, of which Repo may be a linked worktree
	CommonDir string `json:"common_dir"`         // the git folder that all the checkouts share
	GitDir    string `json:"git_dir"`            // Repo's own git folder
	BaseRef   string `json:"base_ref,omitempty"` // the local or remote-tracking branch that it started from
	Owned     bool   `json:"owned"`              // Andon made Path, and may remove it
	ID        string `json:"id"`
	Scratch   string `json:"scratch"`        // for private indexes and objects; nothing in it is work
	Race      string `json:"race,omitempty"` // of whose entrants only one will land

	// Subdir is the folder that the session was started from, relative to Repo. It is empty for the top.
	Subdir string `json:"subdir,omitempty"`
	// FormerRepo and FormerMainRepo are where the repository was when the session started, if it has moved since.
	FormerRepo     string `json:"former_repo,omitempty"`
	FormerMainRepo string `json:"former_main_repo,omitempty"`

	// A fork's branch starts past BaseCommit, and its files are those of a checkpoint.
	StartCommit string `json:"start_commit,omitempty"`
	StartFiles  string `json:"start_files,omitempty"`
	// Distrusted says that the files which it starts with came from a sandbox.
	Distrusted bool `json:"distrusted,omitempty"`
}

func (w Worktree) BranchRef() string { return "refs/heads/" + w.Branch }

// Stamp is written on the branch and the registration, to prove that they are ours.
func (w Worktree) Stamp() string { return stampPrefix + w.ID }

const stampPrefix = "made by Andon for session "

// PartialDir is where the folder is while it is refilled or deleted, so that Path
// never holds half a checkout. Nothing in it is work.
func (w Worktree) PartialDir() string {
	return filepath.Join(filepath.Dir(w.Path), "."+w.ID+".partial")
}

func (w Worktree) BranchStart() string { return cmp.Or(w.StartCommit, w.BaseCommit) }

func (w Worktree) RefPrefix(kind string) string { return "refs/andon/" + kind + "/" + w.ID }

func (w Worktree) TrashRef() string { return "refs/andon/trash/" + w.ID }
