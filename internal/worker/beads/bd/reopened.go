package bd

import (
	"context"
	"slices"
	"strings"

	"github.com/andon/andon/api"
)

// isReopened reports whether a bead's assignee is only left over from before it was closed.
// `bd reopen` keeps the assignee, and bd then lets nobody else claim the bead.
func (db *Database) isReopened(ctx context.Context, bead issue) (bool, error) {
	if bead.Status != statusOpen || !strings.HasPrefix(bead.Assignee, api.BeadActorPrefix) {
		return false, nil
	}
	events, err := db.history(ctx, bead)
	claimed := slices.ContainsFunc(events, func(e event) bool { return e.Actor == bead.Assignee && e.action() == api.BeadWasClaimed })
	closed := slices.ContainsFunc(events, func(e event) bool { return e.action() == api.BeadWasClosed })
	return claimed && closed, err
}

// showForClaim is show, except that a reopened bead has no assignee.
func (db *Database) showForClaim(ctx context.Context, id string) (bead Bead, leftover string, err error) {
	bead, err = db.show(ctx, id)
	if err != nil {
		return bead, "", err
	}
	reopened, err := db.isReopened(ctx, issue{ID: bead.ID, Status: bead.Status, Assignee: bead.Assignee, UpdatedAt: bead.UpdatedAt})
	if reopened {
		leftover, bead.Assignee = bead.Assignee, ""
	}
	return bead, leftover, err
}

// clearLeftover takes a reopened bead's old assignee off it, and reports whether the bead is worth claiming again.
func (db *Database) clearLeftover(ctx context.Context, id, actor string) (bool, error) {
	bead, leftover, err := db.showForClaim(ctx, id)
	if err != nil || leftover == "" {
		// Another entrant of actor's race may have cleared it.
		return err == nil && bead.refusal(actor) == nil, err
	}
	changedHands := func(now Bead) (bool, error) { return now.Assignee != leftover, nil }
	return true, db.change(ctx, id, actor, changedHands, "unclaim", id, "--if-assignee="+leftover)
}
