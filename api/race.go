package api

import "time"

// The limits of a race.
const (
	MaxEntrants   = 16
	RaceTimeLimit = time.Hour // unless it asks for another
)

// NewRace asks for several sessions to try one task, from one commit.
type NewRace struct {
	Repo             string       `json:"repo,omitempty" doc:"As for a session."`
	Prompt           string       `json:"prompt,omitempty" doc:"For each entrant that has none of its own."`
	Bead             string       `json:"bead,omitempty" maxLength:"200" doc:"The entrants share one claim, and it closes when the winner lands."`
	Title            string       `json:"title,omitempty"`
	Base             string       `json:"base,omitempty" doc:"By default, the repo's current commit."`
	TimeLimitSeconds int          `json:"time_limit_seconds,omitempty" minimum:"0" maximum:"604800" doc:"How long the race waits for an entrant. By default, an hour."`
	Entrants         []NewSession `json:"entrants" doc:"Two or more. Their repo, base and bead are the race's."`
}

// RaceState is how far a race has come.
type RaceState string

// The states.
const (
	RaceRunning RaceState = "running"
	RaceDone    RaceState = "done" // it waits for no entrant, or a winner was picked
)

// EntryState is how far an entrant has come.
type EntryState string

// The states. A race waits only for the first two. An entrant that goes back to work is running again.
const (
	EntryRunning  EntryState = "running"
	EntryChecking EntryState = "checking"
	EntryFinished EntryState = "finished"
	EntryStalled  EntryState = "stalled" // its agent has gone silent, or the race's time is up
	EntryFailed   EntryState = "failed"  // it could not start, crashed, was lost, or its turn failed
	EntryStopped  EntryState = "stopped" // it was stopped or interrupted
)

// Race is several sessions at one task.
type Race struct {
	ID        string    `json:"id"`
	State     RaceState `json:"state"`
	Title     string    `json:"title"`
	Repo      string    `json:"repo"`
	Bead      string    `json:"bead,omitempty"`
	Commit    string    `json:"commit,omitempty" doc:"Where every entrant starts."`
	CreatedAt time.Time `json:"created_at"`
	Deadline  time.Time `json:"deadline"`
	Entries   []Entry   `json:"entries" doc:"In the order in which they were entered."`
	Winner    string    `json:"winner,omitempty" doc:"The session that was picked. If its landing fails, the race has no winner again."`
}

// Entry is one session's part in a race.
type Entry struct {
	SessionID   string     `json:"session_id"`
	Agent       string     `json:"agent"`
	Name        string     `json:"name" doc:"Its agent, followed by a letter if several entrants have that agent."`
	Model       string     `json:"model,omitempty"`
	State       EntryState `json:"state"`
	Rank        *int       `json:"rank" doc:"From 1: by passing, then by the smaller diff. Null while it is at work, and for all until one has changed something."`
	CheckPassed *bool      `json:"check_passed" doc:"Null until it is checked, and if the repo has no check."`
	CheckOutput string     `json:"check_output,omitempty" doc:"The end of what the check printed."`
	Checkpoint  string     `json:"checkpoint,omitempty" doc:"What was checked, unless the files changed meanwhile."`
	Changes     Changes    `json:"changes"`
	FinishedAt  *time.Time `json:"finished_at,omitempty" doc:"When its agent finished, before the check."`
	Usage       Usage      `json:"usage"`
	Error       string     `json:"error,omitempty" doc:"Why it failed or stalled."`
	Landing     *Landing   `json:"landing,omitempty"`
	Landed      bool       `json:"landed,omitempty" doc:"It has landed at least once."`
	Removed     bool       `json:"removed,omitempty"`
}

// RacePage is a page of races, oldest first.
type RacePage struct {
	Races  []Race `json:"races"`
	Cursor string `json:"cursor"`
	More   bool   `json:"more"`
}

// Pick lands one entrant, and stops the others.
type Pick struct {
	SessionID string `json:"session_id" minLength:"1" maxLength:"100"`
	NewLanding
}

// RaceStarted makes a race. It belongs to no session, and its entrants are created next.
type RaceStarted struct {
	ID               string `json:"id"`
	Title            string `json:"title"`
	Repo             string `json:"repo"`
	Bead             string `json:"bead,omitempty"`
	TimeLimitSeconds int    `json:"time_limit_seconds"`
}

// RacePinned gives the commit that an entrant's worker found at the race's base. The first one holds for all.
type RacePinned struct {
	Commit string `json:"commit"`
}

// RacePicked tells each entrant which of them is to land.
type RacePicked struct {
	Winner string `json:"winner"`
}

// CheckStarted queues the repo's check for an entrant that has finished.
type CheckStarted struct {
	ID string `json:"id"`
}

// CheckFinished gives an entrant's result.
type CheckFinished struct {
	ID         string  `json:"id"`
	Passed     *bool   `json:"passed" doc:"Null if the repo has no check."`
	Output     string  `json:"output" doc:"The end of what it printed."`
	Tree       string  `json:"tree,omitempty" doc:"What was checked. Empty if it could not be read."`
	Checkpoint string  `json:"checkpoint,omitempty"`
	Changes    Changes `json:"changes"`
}

func (RaceStarted) EventType() string   { return "race.started" }
func (RacePinned) EventType() string    { return "race.pinned" }
func (RacePicked) EventType() string    { return "race.picked" }
func (CheckStarted) EventType() string  { return "check.started" }
func (CheckFinished) EventType() string { return "check.finished" }
