package api

// Prune asks for old sessions to be removed, and their history deleted.
type Prune struct {
	OlderThan int64 `json:"older_than_seconds" minimum:"0" maximum:"3153600000" doc:"How long ago a session must have ended."`
	DryRun    bool  `json:"dry_run,omitempty" doc:"Only say what would go."`
}

// Pruned is what became of one session, or would.
type Pruned struct {
	SessionID string   `json:"session_id"`
	Title     string   `json:"title" doc:"Empty if it had been removed before."`
	Removed   bool     `json:"removed" doc:"Its worktree and recording are gone, by now or from before."`
	Events    int      `json:"events" doc:"How many were deleted."`
	Kept      *Problem `json:"kept,omitempty" doc:"Why its history stays."`
	Removal
}

// PruneReport lists the sessions that were old enough, oldest first.
type PruneReport struct {
	Sessions []Pruned `json:"sessions"`
}
