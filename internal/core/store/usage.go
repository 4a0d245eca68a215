package store

import (
	"cmp"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

// spending has one row for each tenant, with the total tokens and cost of that tenant's removed sessions.
var spending = table[api.UsageTotal]{"total", "spending"}

const removedTotalID = "removed"

// projectSpending adds a removed session's usage to its tenant's total. The removal event usually has the usage,
// because the session's other events may be pruned. If the event has none, the usage comes from the session's state.
func (p projector) projectSpending(s session.Session, event api.Event, removed api.SessionRemoved) error {
	usage := cmp.Or(removed.Usage, s.Spending())
	pruned := s.Agent == ""
	if usage == nil || removed.Usage == nil && pruned {
		return nil
	}
	total, err := p.tx.Sessions().RemovedUsage()
	if err != nil {
		return err
	}
	return spending.add(p.tx, event, removedTotalID, total.Plus(*usage))
}

// RemovedUsage reads the total tokens and cost of the tenant's removed sessions.
func (r SessionReader) RemovedUsage() (total api.UsageTotal, err error) {
	_, err = r.view.conn.one(`SELECT state FROM spending WHERE id = ?`, []any{removedTotalID}, asJSON{&total})
	return total, err
}
