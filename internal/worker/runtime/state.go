package runtime

import "github.com/andon/andon/api"

// State is the progress of a run. Holders of older versions write it as JSON, so any field may be missing.
type State struct {
	// Run is the run's number, or 0 if no run has started.
	Run int `json:"run"`
	// SetupPassed is true once the repo's setup command has passed, or if the run has no such command.
	SetupPassed bool `json:"set_up,omitempty"`
	// Busy is true if the terminal printed something in the last few seconds.
	Busy bool `json:"busy,omitempty"`
	// JournalLength is the length in bytes of the run's journal, the file that has the run's events.
	JournalLength int64 `json:"journal,omitempty"`

	// SetupEndedAt is when this run's setup passed or failed, in Unix nanoseconds. Files changed later are the session's work.
	SetupEndedAt int64 `json:"setup_ended,omitempty"`

	// End is nil until the run has ended.
	End *api.SessionEnded `json:"end,omitempty"`
	// LastOutput is the end of the output of a failed setup, or of a program that failed at once.
	LastOutput string `json:"last_output,omitempty"`
}
