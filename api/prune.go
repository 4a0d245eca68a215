package api

// Prune asks for old sessions to be removed, and their history deleted.
type Prune struct {
	OlderThan int64 `json:"older_than_seconds" minimum:"0" maximum:"3153600000" doc:"How long ago a session must have ended."`
	DryRun    bool  `json:"dry_run,omitempty" doc:"Only report what would be deleted."`
}

// Pruned says what pruning did to one session. In a dry run, it says what pruning would do.
type Pruned struct {
	SessionID string   `json:"session_id"`
	Title     string   `json:"title" doc:"Empty if the session had been removed earlier."`
	Removed   bool     `json:"removed" doc:"The session's worktree and recording are gone, through this request or an earlier one."`
	Events    int      `json:"events" doc:"How many events were deleted."`
	Kept      *Problem `json:"kept,omitempty" doc:"Why the session's history was kept."`
	Removal
}

// PruneReport lists the sessions that were old enough, oldest first.
type PruneReport struct {
	Sessions []Pruned `json:"sessions"`
}
