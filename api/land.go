package api

import "time"

// CheckTimeLimit is how long a repo's setup and check may take on a merge, unless its config says otherwise.
const CheckTimeLimit = 30 * time.Minute

// Strategy is how work joins its base.
type Strategy string

// The strategies.
const (
	Squash Strategy = "squash"
	Merge  Strategy = "merge"
	Rebase Strategy = "rebase"
)

// NewLanding asks for a session's work, committed or not, to be landed. Every field is optional.
type NewLanding struct {
	Strategy     Strategy `json:"strategy,omitempty" doc:"By default, squash."`
	Message      string   `json:"message,omitempty" maxLength:"65536" doc:"By default, the agent's own commit messages, or the session's title if it made no commit."`
	Into         string   `json:"into,omitempty" doc:"A local branch. By default, the worktree's base."`
	Tree         string   `json:"tree,omitempty" doc:"The diff's. If the work is no longer that, nothing lands."`
	Preview      string   `json:"preview,omitempty" maxLength:"200" doc:"The token of a preview. If the change to the branch would be any other, nothing lands."`
	AllowSecrets []string `json:"allow_secrets,omitempty" maxItems:"1000" doc:"The new files that may land although they look like secrets, by path."`
	// Unreviewed is the dispatcher's word that no human has seen the work.
	Unreviewed  bool `json:"unreviewed,omitempty" doc:"Refuses to land unless the repo has a check."`
	PullRequest bool `json:"pull_request,omitempty" doc:"Push the branch and open a pull request through gh, and leave the base alone."`
}

// LandingPreview is what a landing would do if it were made now. Its Diff is the change
// to the branch, whose tip is Base. Tree is still the tree of the session's work.
type LandingPreview struct {
	Diff
	Into      string      `json:"into"`
	Message   string      `json:"message" doc:"The message that the landing gets by default."`
	Token     string      `json:"token" doc:"Pass it as preview, to land exactly this change or nothing. Empty if the work can't land."`
	Conflicts []string    `json:"conflicts" doc:"The files that conflict. With conflicts, the files and totals are those of the session's own diff."`
	Secrets   []string    `json:"secrets" doc:"New files that look like secrets. Each lands only if allow_secrets names it."`
	Refusal   *LandFailed `json:"refusal,omitempty" doc:"Why the work can't land as it is. It has no id."`
}

// LandState is how far a landing has come.
type LandState string

// The states.
const (
	LandQueued   LandState = "queued"
	LandChecking LandState = "checking"
	Landed       LandState = "landed"
	LandProposed LandState = "proposed" // as a pull request
	LandRefused  LandState = "failed"
)

// LandFailure is why work did not land. The base is untouched.
type LandFailure string

// The reasons.
const (
	LandConflict  LandFailure = "conflict"
	LandCheck     LandFailure = "check"      // the setup or the check failed, or ran out of time
	LandDirtyBase LandFailure = "dirty_base" // a checkout of the base has changes in the way
	LandChanged   LandFailure = "changed"    // the work is not the tree that was reviewed
	LandSecrets   LandFailure = "secrets"    // new files look like secrets, and were not allowed
	LandEmpty     LandFailure = "empty"
	LandError     LandFailure = "error"
)

// Landing is a session's latest attempt to land.
type Landing struct {
	ID     string      `json:"id"`
	State  LandState   `json:"state"`
	Into   string      `json:"into"`
	Commit string      `json:"commit,omitempty"`
	URL    string      `json:"url,omitempty"`
	Reason LandFailure `json:"reason,omitempty"`
	// Failures lets a dispatcher bound its retries with no memory of its own.
	Failures int `json:"failures" doc:"How many attempts have failed since the last that did not."`
}

// UnderWay reports whether there is a landing, and it has not ended.
func (l *Landing) UnderWay() bool {
	return l != nil && (l.State == LandQueued || l.State == LandChecking)
}

// LandRequested queues a landing, with its defaults filled in.
type LandRequested struct {
	ID string `json:"id"`
	NewLanding
	DefaultMessage bool `json:"default_message,omitempty" doc:"No message was given. The agent's commit messages take the place of the title in this one."`
}

// LandStarted says that the work has been merged aside, and is being checked.
type LandStarted struct {
	ID string `json:"id"`
}

// LandSucceeded says that the base has moved to Commit.
type LandSucceeded struct {
	ID     string `json:"id"`
	Into   string `json:"into"`
	Commit string `json:"commit"`
}

// LandFailed says that the base was left alone.
type LandFailed struct {
	ID     string      `json:"id"`
	Reason LandFailure `json:"reason"`
	Output string      `json:"output" doc:"The cause, or the end of what the check printed."`
	Paths  []string    `json:"paths,omitempty" doc:"The files that conflict, or are in the way."`
}

// PullRequestOpened says that the work was pushed and proposed.
type PullRequestOpened struct {
	ID  string `json:"id"`
	URL string `json:"url"`
}

// ConflictsChanged gives a session's new forecast.
type ConflictsChanged struct {
	Conflicts []Clash `json:"conflicts"`
}

func (LandRequested) EventType() string     { return "land.requested" }
func (LandStarted) EventType() string       { return "land.started" }
func (LandSucceeded) EventType() string     { return "land.succeeded" }
func (LandFailed) EventType() string        { return "land.failed" }
func (PullRequestOpened) EventType() string { return "land.proposed" }
func (ConflictsChanged) EventType() string  { return "conflicts.changed" }
