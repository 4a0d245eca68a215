package api

import "slices"

// Stage is how far the work on a bead has come. It combines bd's status with the state of Andon's sessions.
type Stage string

// The stages of a bead.
const (
	StageReady    Stage = "ready"
	StageRunning  Stage = "running"
	StageReview   Stage = "review" // its session has stopped working, and has not landed
	StageBlocked  Stage = "blocked"
	StageUnmerged Stage = "unmerged" // closed in bd, while its work has not landed
	StageOther    Stage = "other"    // someone else has claimed it, or bd does not list it as ready
)

// BeadClosed is the only bd status that Andon relies on. Projects can add their own statuses.
const BeadClosed = "closed"

// Bead is an issue in Beads, a tracker that lives in the repo and whose command is bd.
type Bead struct {
	ID        string   `json:"id"`
	Title     string   `json:"title"`
	Priority  int      `json:"priority" doc:"0 is the highest."`
	Status    string   `json:"status" doc:"The status in bd."`
	Type      string   `json:"type"`
	Labels    []string `json:"labels"`
	Assignee  string   `json:"assignee,omitempty"`
	BlockedBy []string `json:"blocked_by" doc:"The beads that must be closed, or must land, before this one can start."`
	Ready     bool     `json:"ready" doc:"Whether the bead can start now."`
	Stage     Stage    `json:"stage"`
	SessionID string   `json:"session_id,omitempty" doc:"The bead's latest session that has not been removed."`
}

// IsReopened reports whether a bead was closed and then opened again. Such a bead
// is ready, but is still assigned to the session that last worked on it.
func (b Bead) IsReopened() bool { return b.Ready && b.Assignee != "" }

// BeadPage is a page of a backlog: ready beads first, and then by priority. A
// closed bead is listed only while its work has not landed.
type BeadPage struct {
	Repo   string `json:"repo" doc:"The top folder of the repo that was asked for."`
	Beads  []Bead `json:"beads"`
	Total  int    `json:"total" doc:"The number of beads on all pages."`
	Cursor string `json:"cursor"`
	More   bool   `json:"more"`
}

// RepoInfo is a worker's description of a repo.
type RepoInfo struct {
	Root     string `json:"root"`
	Branch   string `json:"branch" doc:"The branch that is checked out in the root folder."`
	HasCheck bool   `json:"has_check"`
}

// Backlog is a repo's beads as bd lists them, closed ones included. In this list,
// Bead.Ready comes from bd alone, and BlockedBy has every blocker, whatever its status.
type Backlog struct {
	Beads []Bead `json:"beads"`
}

// Dispatch is a repo's settings for starting its ready beads automatically. A PUT replaces all of them.
type Dispatch struct {
	Repo    string `json:"repo,omitempty" doc:"By default, where the core was started."`
	Enabled bool   `json:"enabled,omitempty" doc:"When it is turned off, nothing new starts, but the sessions in progress are still finished."`
	Paused  bool   `json:"paused,omitempty" doc:"While paused, nothing is started, landed or sent back to an agent automatically."`
	Agent   string `json:"agent,omitempty"`
	Max     int    `json:"max,omitempty" minimum:"0" maximum:"100" doc:"How many dispatched sessions may be running or in review at once. By default, 3."`
	Land    bool   `json:"land,omitempty" doc:"Land finished work without review. The repo must have a check."`

	Base             string   `json:"base,omitempty" doc:"The branch to start from and land on. If it is left out, a base that was named earlier is kept; otherwise see base_from_checkout."`
	BaseFromCheckout bool     `json:"base_from_checkout,omitempty" doc:"The base was not named, but taken from the branch that is checked out. It follows that branch while dispatch is off."`
	Strategy         Strategy `json:"strategy,omitempty"`
	Labels           []string `json:"labels,omitempty" doc:"A bead must have all of these labels."`
	ExcludeLabels    []string `json:"exclude_labels,omitempty" doc:"A bead must have none of these labels."`
	Settings
}

// DefaultDispatchMax is the default of Dispatch.Max.
const DefaultDispatchMax = 3

// DispatchPlan is a repo's dispatch, with what it would do now.
type DispatchPlan struct {
	Dispatch
	InProgress int      `json:"in_progress"`
	Next       []Bead   `json:"next" doc:"The beads that start next, if the dispatch is enabled and not paused."`
	Unneeded   []string `json:"unneeded,omitempty" doc:"The ids of the dispatched sessions whose bead was closed with nothing to land. The dispatch stops them."`
	Problem    string   `json:"problem,omitempty" doc:"Why the backlog can't be read."`
}

// DispatchList holds the dispatch of each repo that has ever had one.
type DispatchList struct {
	Dispatches []DispatchPlan `json:"dispatches"`
}

// Wants reports whether a bead passes the dispatch's filters. An epic never does, because it only groups other beads.
func (d Dispatch) Wants(bead Bead) bool {
	has := func(label string) bool { return slices.Contains(bead.Labels, label) }
	lacks := func(label string) bool { return !has(label) }
	return bead.Type != "epic" && !slices.ContainsFunc(d.Labels, lacks) && !slices.ContainsFunc(d.ExcludeLabels, has)
}

// BriefID returns the id of a session's brief: the message that gives its agent the text of its bead.
func BriefID(sessionID string) string { return sessionID + "-brief" }

// BeadActorPrefix starts the name under which a session or a race appears in bd.
const BeadActorPrefix = "andon-"

// The things that a session can do to a bead. They are the values of BeadTouch.Action.
const (
	BeadWasClaimed   = "claimed"
	BeadWasReleased  = "released"
	BeadWasClosed    = "closed"
	BeadWasCommented = "commented"
	BeadWasCreated   = "created"
)
