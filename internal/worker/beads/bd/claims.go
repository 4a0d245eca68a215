package bd

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/andon/andon/api"
)

// Bead is one bead, with its text.
type Bead struct {
	api.Assignment
	Status       string     `json:"status"`
	Assignee     string     `json:"assignee"`
	UpdatedAt    time.Time  `json:"updated_at"`
	Description  string     `json:"description"`
	Design       string     `json:"design"`
	Acceptance   string     `json:"acceptance_criteria"`
	Notes        string     `json:"notes"`
	Dependencies []struct{} `json:"dependencies"`
}

// IsClosed reports whether the bead is closed.
func (b Bead) IsClosed() bool { return b.Status == api.BeadClosed }

func (b Bead) isHeldBy(actor string) bool { return b.Assignee == actor && !b.IsClosed() }

func (db *Database) show(ctx context.Context, id string) (Bead, error) {
	unknown := api.Invalid(codeUnknown, "there is no bead %s in %s", id, filepath.Dir(db.Dir)).WithHint("see `bd list` for the ids")
	found, err := read[Bead](ctx, db, urgent, "show", id)
	switch {
	case api.HasCode(err, codeFailed) && strings.Contains(err.Error(), id+" not found"), err == nil && len(found) == 0:
		return Bead{}, unknown
	case err != nil:
		return Bead{}, err
	case found[0].ID != id: // bd also accepts a part of an id.
		return Bead{}, unknown.WithHint("did you mean %s?", found[0].ID)
	}
	return found[0], nil
}

// ReadIfClaimable reads a bead, and returns an error if actor may not start on it. An actor is the name under which
// bd records who did something. An actor that has worked on the bead before may continue, even if the bead
// has since been blocked or closed.
func (db *Database) ReadIfClaimable(ctx context.Context, id, actor string, workedOn bool) (Bead, error) {
	bead, _, err := db.showForClaim(ctx, id)
	if err != nil || bead.Assignee == actor || workedOn && bead.IsClosed() {
		return bead, err
	}
	if err := bead.checkClaimable(actor); err != nil || workedOn || len(bead.Dependencies) == 0 {
		return bead, err
	}
	// bd would let a blocked bead be claimed. Only `bd blocked` knows every kind of blocker.
	blocked, err := read[struct {
		ID string   `json:"id"`
		By []string `json:"blocked_by"`
	}](ctx, db, urgent, "blocked")
	for _, other := range blocked {
		if other.ID == id {
			return bead, api.Conflict(codeBlocked, "%s is blocked by %s", id, strings.Join(other.By, ", ")).
				WithHint("finish that first, or remove the dependency with `%s`", removeDependencies(id, other.By))
		}
	}
	return bead, err
}

// removeDependencies returns the commands that free a bead from its blockers.
func removeDependencies(id string, blockers []string) string {
	commands := make([]string, len(blockers))
	for i, blocker := range blockers {
		commands[i] = "bd dep remove " + id + " " + blocker
	}
	return strings.Join(commands, " && ")
}

// checkClaimable returns an error if the bead is closed, or assigned to someone other than actor.
func (b Bead) checkClaimable(actor string) error {
	switch {
	case b.IsClosed():
		return api.Conflict(codeClosed, "%s is closed", b.ID).WithHint("open it again with `bd reopen %s`, or choose another", b.ID)
	case b.Assignee != "" && b.Assignee != actor:
		return api.Conflict(api.CodeBeadTaken, "%s is taken by %s", b.ID, b.Assignee).
			WithHint("choose another or, if they have given it up, run `bd unclaim %s --force`", b.ID)
	}
	return nil
}

// Claim assigns a bead to actor, unless someone else has it. It is safe to repeat.
func (db *Database) Claim(ctx context.Context, id, actor string) error {
	claim := func() error {
		return db.writeOrExplain(ctx, id, actor, func(now Bead) (bool, error) { return false, now.checkClaimable(actor) }, "update", id, "--claim")
	}
	refused := claim()
	if !api.HasCode(refused, api.CodeBeadTaken) {
		return refused
	}
	free, err := db.clearOldAssignee(ctx, id, actor)
	if err != nil || !free {
		return cmp.Or(err, refused)
	}
	return claim()
}

// Renew extends actor's lease, and reports whether the bead is still theirs.
func (db *Database) Renew(ctx context.Context, id, actor string) (held bool, err error) {
	held = true
	err = db.writeOrExplain(ctx, id, actor, func(now Bead) (bool, error) {
		held = now.isHeldBy(actor)
		return now.Status != statusInProgress || !held, nil
	}, "heartbeat", id)
	if isGone(err) {
		return false, nil
	}
	return held, err
}

// Release removes the claim on a bead, if actor still has it. A closed bead stays closed.
func (db *Database) Release(ctx context.Context, id, actor string) error {
	err := db.writeOrExplain(ctx, id, actor, func(now Bead) (bool, error) { return !now.isHeldBy(actor), nil }, "unclaim", id, "--if-assignee="+actor)
	if isGone(err) {
		return nil
	}
	return err
}

// Close closes a bead as actor. It claims the bead first if nobody has it.
func (db *Database) Close(ctx context.Context, id, actor, reason string) error {
	bead, err := db.show(ctx, id)
	if err != nil || bead.IsClosed() {
		return err
	}
	if bead.Assignee != actor {
		err := db.Claim(ctx, id, actor)
		if api.HasCode(err, codeClosed) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return db.writeOrExplain(ctx, id, actor, func(now Bead) (bool, error) { return now.IsClosed(), nil }, "close", id, "--reason="+reason)
}

// writeOrExplain makes one of bd's atomic writes. If bd refuses the write, the bead's state explains the refusal better than
// bd's message does. So this function then reads the bead, and passes it to explain. explain says that the refusal is
// harmless, or returns a better error, or does neither to keep bd's error.
func (db *Database) writeOrExplain(ctx context.Context, id, actor string, explain func(now Bead) (harmless bool, cause error), args ...string) error {
	refused := db.write(ctx, actor, args...)
	if !api.HasCode(refused, codeFailed) {
		return refused
	}
	now, err := db.show(ctx, id)
	if err != nil {
		return err
	}
	if harmless, cause := explain(now); harmless || cause != nil {
		return cause
	}
	return refused
}

func isGone(err error) bool {
	return api.HasCode(err, codeUnknown) || api.HasCode(err, api.CodeNoBeads)
}
