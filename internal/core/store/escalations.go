package store

import "github.com/andon/andon/api"

// EscalationReader reads escalations, and the approval rules that answer them. An escalation is something that waits
// for a person: an approval, a question or an alert.
type EscalationReader struct{ view View }

// Escalations returns the reader for this view.
func (v View) Escalations() EscalationReader { return EscalationReader{v} }

// Get reads one escalation.
func (r EscalationReader) Get(id string) (api.Escalation, error) { return escalations.get(r.view, id) }

// Page reads a page of the escalations of all sessions. If state is not empty, it reads only those in that state.
func (r EscalationReader) Page(state api.EscalationState, after string, limit int) (page api.EscalationPage, err error) {
	filter := `state ->> 'state' = ?`
	if state == "" {
		filter = `? = ''`
	}
	page.Escalations, page.Cursor, page.More, err = readPage[api.Escalation](r.view, after, limit,
		`SELECT position, state FROM escalations WHERE position > ? AND `+filter+` ORDER BY position`, string(state))
	return page, err
}

// Rule reads one approval rule.
func (r EscalationReader) Rule(id string) (api.Rule, error) { return rules.get(r.view, id) }

// Rules reads all approval rules, oldest first.
func (r EscalationReader) Rules() ([]api.Rule, error) {
	return readJSONColumn[api.Rule](r.view.conn, `SELECT state FROM rules ORDER BY position`)
}

// Latest returns about a page of a session's last escalations, oldest first, and how many it left out. Open
// escalations are included before any others.
func (r EscalationReader) Latest(sessionID string) (_ []api.Escalation, omitted int, _ error) {
	return escalations.latest(r.view, sessionID, `state ->> 'state' = 'open'`, `state ->> 'state' != 'open'`)
}
