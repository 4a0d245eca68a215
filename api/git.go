package api

// Worktree is the checkout that Andon made for a session.
type Worktree struct {
	Path       string `json:"path"`
	Branch     string `json:"branch"`
	Base       string `json:"base" doc:"The branch that the work lands on. Empty if the session did not start from a branch."`
	BaseCommit string `json:"base_commit"`
}

// Changes counts the files and the lines that a session's diff changes.
type Changes struct {
	Files     int `json:"files"`
	Additions int `json:"additions"`
	Deletions int `json:"deletions"`
}

// WorkStatus is the current state of a session's work, read from its folder.
type WorkStatus struct {
	Worktree   WorktreeStatus `json:"worktree"`
	Git        []FileStatus   `json:"git"`
	GitOmitted int            `json:"git_omitted" doc:"How many more files have changed than are listed."`
	Assignment *Assignment    `json:"assignment"`
	Beads      []BeadTouch    `json:"beads"`
	Conflicts  []Clash        `json:"conflicts"`
}

// WorktreeStatus compares a worktree with its base.
type WorktreeStatus struct {
	Path   string `json:"path"`
	Branch string `json:"branch" doc:"The branch that is checked out now. Empty if there is none."`
	Base   string `json:"base"`
	Ahead  int    `json:"ahead"`
	Behind int    `json:"behind"`
}

// FileStatus is one line of git status.
type FileStatus struct {
	Path     string `json:"path"`
	OldPath  string `json:"old_path,omitempty"`
	Index    string `json:"index" doc:"The first letter of git status --short: a space if unchanged, ? if untracked."`
	Worktree string `json:"worktree" doc:"The second letter."`
}

// Assignment is the bead that a session works on.
type Assignment struct {
	ID       string `json:"id"`
	Title    string `json:"title"`
	Priority int    `json:"priority"`
}

// BeadTouch is one action that a session took on a bead, such as claiming it, commenting on it or closing it.
type BeadTouch struct {
	ID     string `json:"id"`
	Title  string `json:"title"`
	Action string `json:"action" enum:"claimed,released,closed,commented,created"`
	Time   string `json:"time" format:"date-time"`
}

// Clash is a predicted merge conflict. It lists the files that would conflict with the work
// of the session SessionID. If SessionID is empty, the conflict is with the base branch.
type Clash struct {
	SessionID string   `json:"session_id,omitempty"`
	Paths     []string `json:"paths"`
}

// DiffQuery selects a diff. The zero value selects all of the session's work.
type DiffQuery struct {
	Path string `json:"path,omitempty"` // if set, only this file
	// From and To are checkpoints. A client sends their ids, and the core passes their commits on to the worker.
	From string `json:"from,omitempty"` // empty for the start of the work
	To   string `json:"to,omitempty"`   // empty for the worktree as it is now
}

// Diff is the changes that a session made and that its base lacks, committed or not.
type Diff struct {
	Base         string     `json:"base" doc:"The commit that the patches start from. It is the merge base, unless work has landed or history was rewritten: then it may be a commit that only Andon has."`
	Tree         string     `json:"tree" doc:"The git tree of the work. It changes exactly when the work does."`
	Files        []FileDiff `json:"files"`
	FilesOmitted int        `json:"files_omitted" doc:"How many more files have changed than are listed."`
	Changes      Changes    `json:"changes" doc:"Totals over all files, listed or not."`
}

// FileChange is what happened to a file.
type FileChange string

// The ways in which a file can change.
const (
	FileAdded    FileChange = "added"
	FileModified FileChange = "modified"
	FileDeleted  FileChange = "deleted"
	FileRenamed  FileChange = "renamed"
)

// FileDiff is one file's part of a Diff.
type FileDiff struct {
	Path      string     `json:"path"`
	OldPath   string     `json:"old_path,omitempty"`
	Change    FileChange `json:"change"`
	Binary    bool       `json:"binary"`
	Additions int        `json:"additions"`
	Deletions int        `json:"deletions"`
	Patch     string     `json:"patch" doc:"As git diff prints it, headers included."`
	Omitted   bool       `json:"omitted,omitempty" doc:"The patch was left out because of its size. Request it with ?path=."`
	Truncated bool       `json:"truncated,omitempty" doc:"The patch is too large even when requested alone, so this is only its start."`
}
