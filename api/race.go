package api

import "time"

// The limits of a race.
const (
	MaxEntrants   = 16
	RaceTimeLimit = time.Hour // the default of NewRace.TimeLimitSeconds
)

// NewRace asks for several sessions to try the same piece of work, all starting from the same commit.
type NewRace struct {
	Repo             string       `json:"repo,omitempty" doc:"The repo, with the same meaning and default as for a session."`
	Prompt           string       `json:"prompt,omitempty" doc:"The prompt of each entrant that has none of its own."`
	Bead             string       `json:"bead,omitempty" maxLength:"200" doc:"A bead to claim. The entrants share the claim, and the bead is closed when the winner lands."`
	Title            string       `json:"title,omitempty"`
	Base             string       `json:"base,omitempty" doc:"By default, the repo's current commit."`
	TimeLimitSeconds int          `json:"time_limit_seconds,omitempty" minimum:"0" maximum:"604800" doc:"How long the race waits for an entrant. By default, an hour."`
	Entrants         []NewSession `json:"entrants" doc:"Two or more sessions. They all use the race's repo, base and bead."`
}

// RaceState says whether a race is still waiting for entrants.
type RaceState string

// The states of a race.
const (
	RaceRunning RaceState = "running"
	RaceDone    RaceState = "done" // no entrant is running or being checked, or a winner was picked
)

// EntryState is the progress of one entrant.
type EntryState string

// The states of an entrant. A race waits only for entrants that are running or being checked.
// An entrant that starts to work again goes back to EntryRunning.
const (
	EntryRunning  EntryState = "running"
	EntryChecking EntryState = "checking"
	EntryFinished EntryState = "finished"
	EntryStalled  EntryState = "stalled" // its agent has gone silent, or the race's time is up
	EntryFailed   EntryState = "failed"  // it could not start, crashed, was lost, or its turn failed
	EntryStopped  EntryState = "stopped" // it was stopped or interrupted
)

// Race is several sessions, its entrants, that try the same piece of work, so that the best result can be picked.
type Race struct {
	ID        string    `json:"id"`
	State     RaceState `json:"state"`
	Title     string    `json:"title"`
	Repo      string    `json:"repo"`
	Bead      string    `json:"bead,omitempty"`
	Commit    string    `json:"commit,omitempty" doc:"The commit that every entrant starts from."`
	CreatedAt time.Time `json:"created_at"`
	Deadline  time.Time `json:"deadline"`
	Entries   []Entry   `json:"entries" doc:"In the order in which they were entered."`
	Winner    string    `json:"winner,omitempty" doc:"The session that was picked. If its landing fails, the race has no winner again."`
}

// Entry is the state and the result of one entrant.
type Entry struct {
	SessionID   string     `json:"session_id"`
	Agent       string     `json:"agent"`
	Name        string     `json:"name" doc:"The agent's name, followed by a letter if several entrants have that agent."`
	Model       string     `json:"model,omitempty"`
	State       EntryState `json:"state"`
	Rank        *int       `json:"rank" doc:"The rank, from 1. A passed check counts first, and then a smaller diff. Null while the entrant is working, and for all entrants until one has changed something."`
	CheckPassed *bool      `json:"check_passed" doc:"Null until the entrant is checked, and if the repo has no check."`
	CheckOutput string     `json:"check_output,omitempty" doc:"The end of what the check printed."`
	Checkpoint  string     `json:"checkpoint,omitempty" doc:"The checkpoint that was checked. Empty if the files changed meanwhile."`
	Changes     Changes    `json:"changes"`
	FinishedAt  *time.Time `json:"finished_at,omitempty" doc:"When the agent finished, before the check."`
	Usage       Usage      `json:"usage"`
	Error       string     `json:"error,omitempty" doc:"Why the entrant failed or stalled."`
	Landing     *Landing   `json:"landing,omitempty"`
	Landed      bool       `json:"landed,omitempty" doc:"The entrant has landed at least once."`
	Removed     bool       `json:"removed,omitempty"`
}

// RacePage is a page of races, oldest first.
type RacePage struct {
	Races  []Race `json:"races"`
	Cursor string `json:"cursor"`
	More   bool   `json:"more"`
}

// Pick asks for one entrant to be landed, and the others to be stopped.
type Pick struct {
	SessionID string `json:"session_id" minLength:"1" maxLength:"100"`
	NewLanding
}
