package api

import "time"

// CheckTimeLimit is how long a repo's setup command and check command may take during a landing,
// unless the config sets another limit. The check is the command that must pass before work lands.
const CheckTimeLimit = 30 * time.Minute

// Strategy is how a session's work is added to the target branch.
type Strategy string

// The strategies of a landing.
const (
	Squash Strategy = "squash"
	Merge  Strategy = "merge"
	Rebase Strategy = "rebase"
)

// NewLanding asks for a session's work, committed or not, to be landed:
// checked, and then merged into a branch. Every field is optional.
type NewLanding struct {
	Strategy     Strategy `json:"strategy,omitempty" doc:"By default, squash."`
	Message      string   `json:"message,omitempty" maxLength:"65536" doc:"By default, the agent's own commit messages, or the session's title if it made no commit."`
	Into         string   `json:"into,omitempty" doc:"A local branch. By default, the worktree's base."`
	Tree         string   `json:"tree,omitempty" doc:"The tree of the diff that was reviewed. If the work has changed since, nothing lands."`
	Preview      string   `json:"preview,omitempty" maxLength:"200" doc:"The token of a preview. If the landing would now make a different change to the branch, nothing lands."`
	AllowSecrets []string `json:"allow_secrets,omitempty" maxItems:"1000" doc:"The new files that may land although they look like secrets, by path."`
	// Unreviewed is set by the dispatch plugin, when no human has seen the work.
	Unreviewed  bool `json:"unreviewed,omitempty" doc:"Refuses to land unless the repo has a check."`
	PullRequest bool `json:"pull_request,omitempty" doc:"Push the session's branch and open a pull request through gh. The base is not changed."`
}

// LandingPreview is what a landing would do now. Its Diff is the change to the target
// branch, and Diff.Base is that branch's tip. Diff.Tree is still the tree of the session's work.
type LandingPreview struct {
	Diff
	Into      string      `json:"into"`
	Message   string      `json:"message" doc:"The message that the landing gets by default."`
	Token     string      `json:"token" doc:"Pass this as preview, to land exactly this change or nothing. Empty if the work can't land."`
	Conflicts []string    `json:"conflicts" doc:"The files that conflict. With conflicts, the files and totals are those of the session's own diff."`
	Secrets   []string    `json:"secrets" doc:"New files that look like secrets. Each lands only if allow_secrets names it."`
	Refusal   *LandFailed `json:"refusal,omitempty" doc:"Why the work can't land as it is. Its id is empty."`
}

// LandState is the progress or the result of a landing.
type LandState string

// The states of a landing.
const (
	LandQueued   LandState = "queued"
	LandChecking LandState = "checking"
	Landed       LandState = "landed"
	LandProposed LandState = "proposed" // a pull request was opened
	LandRefused  LandState = "failed"
)

// LandFailure is why work did not land. In each case the target branch is unchanged.
type LandFailure string

// The reasons for a failed landing.
const (
	LandConflict  LandFailure = "conflict"
	LandCheck     LandFailure = "check"      // the setup or the check failed, or ran out of time
	LandDirtyBase LandFailure = "dirty_base" // a checkout of the base has changes that would be overwritten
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
	// Failures lets the dispatch plugin limit its retries without keeping any state.
	Failures int `json:"failures" doc:"How many attempts in a row have failed."`
}

// UnderWay reports whether there is a landing, and it has not ended.
func (l *Landing) UnderWay() bool {
	return l != nil && (l.State == LandQueued || l.State == LandChecking)
}
