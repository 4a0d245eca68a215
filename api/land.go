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
	Strategy Strategy `json:"strategy,omitempty" doc:"By default, squash."`
	Message  string   `json:"message,omitempty" maxLength:"65536" doc:"By default, the session's title."`
	Into     string   `json:"into,omitempty" doc:"A local branch. By default, the worktree's base."`
	Tree     string   `json:"tree,omitempty" doc:"The diff's. If the work is no longer that, nothing lands."`
	// Unreviewed is the dispatcher's word that no human has seen the work.
	Unreviewed  bool `json:"unreviewed,omitempty" doc:"Refuses to land unless the repo has a check."`
	PullRequest bool `json:"pull_request,omitempty" doc:"Push the branch and open a pull request through gh, and leave the base alone."`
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
