package api

import "slices"

// Stage is where a bead stands, by bd's word and ours together.
type Stage string

// The stages.
const (
	StageReady    Stage = "ready"
	StageRunning  Stage = "running"
	StageReview   Stage = "review" // it has a session that is not at work, and has not landed
	StageBlocked  Stage = "blocked"
	StageUnmerged Stage = "unmerged" // closed in bd, while its work has not landed
	StageOther    Stage = "other"    // someone else has it, or bd does not call it ready
)

// BeadClosed is the one status of bd's that we rely on. Projects add their own.
const BeadClosed = "closed"

// Bead is an item of a repo's backlog.
type Bead struct {
	ID        string   `json:"id"`
	Title     string   `json:"title"`
	Priority  int      `json:"priority" doc:"0 is the highest."`
	Status    string   `json:"status" doc:"As bd has it."`
	Type      string   `json:"type"`
	Labels    []string `json:"labels"`
	Assignee  string   `json:"assignee,omitempty"`
	BlockedBy []string `json:"blocked_by" doc:"The beads that it waits for, to be closed or to land."`
	Ready     bool     `json:"ready" doc:"It can start now."`
	Stage     Stage    `json:"stage"`
	SessionID string   `json:"session_id,omitempty" doc:"Its latest session that has not been removed."`
}

// IsReopened reports whether a bead is ready although it still has an assignee: the
// session that had it when it was closed.
func (b Bead) IsReopened() bool { return b.Ready && b.Assignee != "" }

// BeadPage is a page of a backlog: ready beads first, and then by priority. A
// closed bead is listed only while its work has not landed.
type BeadPage struct {
	Repo   string `json:"repo" doc:"The top folder of the repo that was asked for."`
	Beads  []Bead `json:"beads"`
	Total  int    `json:"total" doc:"On all pages."`
	Cursor string `json:"cursor"`
	More   bool   `json:"more"`
}

// RepoInfo is what a worker knows of a repo.
type RepoInfo struct {
	Root     string `json:"root"`
	Branch   string `json:"branch" doc:"What is checked out there."`
	HasCheck bool   `json:"has_check"`
}

// Backlog is bd's word alone: every bead, closed ones too, in bd's order. Ready
// is bd's, and BlockedBy has every blocker, whatever its status.
type Backlog struct {
	Beads []Bead `json:"beads"`
}

// Dispatch says how a repo's ready beads are started. A PUT replaces all of it.
type Dispatch struct {
	Repo    string `json:"repo,omitempty" doc:"By default, where the core was started."`
	Enabled bool   `json:"enabled,omitempty" doc:"Turning it off drains: nothing new starts, and what runs is seen through."`
	Paused  bool   `json:"paused,omitempty" doc:"Nothing starts, lands or is sent back by itself."`
	Agent   string `json:"agent,omitempty"`
	Max     int    `json:"max,omitempty" minimum:"0" maximum:"100" doc:"How many of its sessions may be under way or in review. By default, 3."`
	Land    bool   `json:"land,omitempty" doc:"Land finished work without review. It needs the repo to have a check."`

	Base             string   `json:"base,omitempty" doc:"The branch to start from and land on. If it is left out, it stays as it is, or see base_from_checkout."`
	BaseFromCheckout bool     `json:"base_from_checkout,omitempty" doc:"Nobody named the base. While dispatch is off, leaving the base out takes the branch that is checked out."`
	Strategy         Strategy `json:"strategy,omitempty"`
	Labels           []string `json:"labels,omitempty" doc:"A bead must have all of these."`
	ExcludeLabels    []string `json:"exclude_labels,omitempty" doc:"And none of these."`
	Settings
}

// DefaultDispatchMax is the limit on work in progress where none is given.
const DefaultDispatchMax = 3

// DispatchPlan is a repo's dispatch, and what follows from it now.
type DispatchPlan struct {
	Dispatch
	InProgress int      `json:"in_progress"`
	Next       []Bead   `json:"next" doc:"What it starts next, were it enabled and not paused."`
	Unneeded   []string `json:"unneeded,omitempty" doc:"The ids of its sessions whose bead was closed with nothing to land. It stops them."`
	Problem    string   `json:"problem,omitempty" doc:"Why the backlog can't be read."`
}

// DispatchList holds the dispatch of each repo that has ever had one.
type DispatchList struct {
	Dispatches []DispatchPlan `json:"dispatches"`
}

// Wants reports whether a bead passes the filters. An epic is a heading, not work.
func (d Dispatch) Wants(bead Bead) bool {
	has := func(label string) bool { return slices.Contains(bead.Labels, label) }
	lacks := func(label string) bool { return !has(label) }
	return bead.Type != "epic" && !slices.ContainsFunc(d.Labels, lacks) && !slices.ContainsFunc(d.ExcludeLabels, has)
}

// DispatchConfigured replaces a repo's dispatch. It belongs to no session.
type DispatchConfigured struct {
	Dispatch
}

// BeadAssigned says that the session's bead has been claimed for it.
type BeadAssigned struct {
	Assignment
	Repo string `json:"repo"`
	// Brief is the bead's text, which becomes the session's first message.
	Brief string `json:"brief,omitempty"`
}

// BriefID is the id of the message that a session's brief becomes.
func BriefID(sessionID string) string { return sessionID + "-brief" }

// BeadTouched is something that a session did to a bead.
type BeadTouched struct {
	BeadTouch
}

// BeadActorPrefix starts the name that bd knows a session or a race by.
const BeadActorPrefix = "andon-"

// The actions of a BeadTouch.
const (
	BeadWasClaimed   = "claimed"
	BeadWasReleased  = "released"
	BeadWasClosed    = "closed"
	BeadWasCommented = "commented"
	BeadWasCreated   = "created"
)

func (DispatchConfigured) EventType() string { return "dispatch.configured" }
func (BeadAssigned) EventType() string       { return "bead.assigned" }
func (BeadTouched) EventType() string        { return "bead.touched" }
