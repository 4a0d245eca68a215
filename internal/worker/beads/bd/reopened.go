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

// showForClaim is like show, but for a reopened bead it clears the assignee and returns that name separately.
func (db *Database) showForClaim(ctx context.Context, id string) (bead Bead, oldAssignee string, err error) {
	bead, err = db.show(ctx, id)
	if err != nil {
		return bead, "", err
	}
	reopened, err := db.isReopened(ctx, issue{ID: bead.ID, Status: bead.Status, Assignee: bead.Assignee, UpdatedAt: bead.UpdatedAt})
	if reopened {
		oldAssignee = bead.Assignee
		bead.Assignee = ""
	}
	return bead, oldAssignee, err
}

// clearOldAssignee removes the old assignee of a reopened bead, and reports whether the bead may now be free to claim.
func (db *Database) clearOldAssignee(ctx context.Context, id, actor string) (bool, error) {
	bead, oldAssignee, err := db.showForClaim(ctx, id)
	if err != nil || oldAssignee == "" {
		// In a race, all sessions claim under the same name, and another of them may have cleared the assignee.
		return err == nil && bead.checkClaimable(actor) == nil, err
	}
	isReassigned := func(now Bead) (bool, error) { return now.Assignee != oldAssignee, nil }
	return true, db.writeOrExplain(ctx, id, actor, isReassigned, "unclaim", id, "--if-assignee="+oldAssignee)
}
