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

// IsClosed reports whether there is nothing left to claim.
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
	case found[0].ID != id: // bd takes a part of an id for the whole.
		return Bead{}, unknown.WithHint("did you mean %s?", found[0].ID)
	}
	return found[0], nil
}

// Check reads a bead, and says why actor can't start on it. One who has worked
// on it before may go on with it, though it has since been blocked or closed.
func (db *Database) Check(ctx context.Context, id, actor string, workedOn bool) (Bead, error) {
	bead, _, err := db.showForClaim(ctx, id)
	if err != nil || bead.Assignee == actor || workedOn && bead.IsClosed() {
		return bead, err
	}
	if err := bead.refusal(actor); err != nil || workedOn || len(bead.Dependencies) == 0 {
		return bead, err
	}
	// bd lets a blocked bead be claimed, and only this list has all that can block one.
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

func (b Bead) refusal(actor string) error {
	switch {
	case b.IsClosed():
		return api.Conflict(codeClosed, "%s is closed", b.ID).WithHint("open it again with `bd reopen %s`, or choose another", b.ID)
	case b.Assignee != "" && b.Assignee != actor:
		return api.Conflict(api.CodeBeadTaken, "%s is taken by %s", b.ID, b.Assignee).
			WithHint("choose another or, if they have given it up, run `bd unclaim %s --force`", b.ID)
	}
	return nil
}

// Claim takes a bead for actor, unless someone else has it. A repeat is harmless.
func (db *Database) Claim(ctx context.Context, id, actor string) error {
	claim := func() error {
		return db.change(ctx, id, actor, func(now Bead) (bool, error) { return false, now.refusal(actor) }, "update", id, "--claim")
	}
	refusal := claim()
	if !api.HasCode(refusal, api.CodeBeadTaken) {
		return refusal
	}
	free, err := db.clearLeftover(ctx, id, actor)
	if err != nil || !free {
		return cmp.Or(err, refusal)
	}
	return claim()
}

// Renew extends actor's lease, and reports whether the bead is still theirs.
func (db *Database) Renew(ctx context.Context, id, actor string) (held bool, err error) {
	held = true
	err = db.change(ctx, id, actor, func(now Bead) (bool, error) {
		held = now.isHeldBy(actor)
		return now.Status != statusInProgress || !held, nil
	}, "heartbeat", id)
	if isGone(err) {
		return false, nil
	}
	return held, err
}

// Release gives a bead back, if actor still has it. A closed one stays closed.
func (db *Database) Release(ctx context.Context, id, actor string) error {
	err := db.change(ctx, id, actor, func(now Bead) (bool, error) { return !now.isHeldBy(actor), nil }, "unclaim", id, "--if-assignee="+actor)
	if isGone(err) {
		return nil
	}
	return err
}

// Close closes a bead as actor, who claims it first if nobody has it.
func (db *Database) Close(ctx context.Context, id, actor, reason string) error {
	bead, err := db.show(ctx, id)
	if err != nil || bead.IsClosed() {
		return err
	}
	if bead.Assignee != actor {
		if err := db.Claim(ctx, id, actor); api.HasCode(err, codeClosed) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return db.change(ctx, id, actor, func(now Bead) (bool, error) { return now.IsClosed(), nil }, "close", id, "--reason="+reason)
}

// change makes one of bd's atomic writes. If bd refuses, the bead's state tells
// why better than its words do: judge says that all is well, or what is wrong.
func (db *Database) change(ctx context.Context, id, actor string, judge func(now Bead) (well bool, why error), args ...string) error {
	refusal := db.write(ctx, actor, args...)
	if !api.HasCode(refusal, codeFailed) {
		return refusal
	}
	now, err := db.show(ctx, id)
	if err != nil {
		return err
	}
	if well, why := judge(now); well || why != nil {
		return why
	}
	return refusal
}

func isGone(err error) bool { return api.HasCode(err, codeUnknown) || api.HasCode(err, CodeNoBeads) }
