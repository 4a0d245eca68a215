package store

import "github.com/andon/andon/api"

// JournalOffset returns how many bytes of a run's journal are already in the log. The journal is the file on the
// worker to which a run's events are first written.
func (r EventReader) JournalOffset(run api.RunRef) (taken int64, err error) {
	_, err = r.view.conn.one(`SELECT taken FROM journals WHERE session_id = ? AND run = ?`, []any{run.SessionID, run.Run}, &taken)
	return taken, err
}

// AdvanceJournal records that a span of a run's journal is now in the log. It returns false if the span was there
// already, and an error if the span would leave a gap.
func (tx *Tx) AdvanceJournal(run api.RunRef, span api.Span) (fresh bool, err error) {
	taken, err := tx.Events().JournalOffset(run)
	switch {
	case err != nil || span.To <= taken:
		return false, err
	case span.From != taken:
		return false, api.Conflict(api.CodeJournalGap, "the log has the journal up to byte %d, and the report starts at %d", taken, span.From)
	}
	return true, tx.conn.exec(`
		INSERT INTO journals VALUES (?, ?, ?)
		ON CONFLICT (session_id) DO UPDATE SET run = excluded.run, taken = excluded.taken WHERE excluded.run >= journals.run`,
		run.SessionID, run.Run, span.To)
}
