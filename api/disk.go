package api

// CauseDiskFull is the cause of the alert that a running session has while a disk that it depends on is full.
const CauseDiskFull Cause = "disk_full"

// Halt asks a worker to stop a run, or to cancel its turn, when the core has no space to queue a task for that.
type Halt struct {
	RunRef
	TurnOnly bool `json:"turn_only,omitempty"`
}
