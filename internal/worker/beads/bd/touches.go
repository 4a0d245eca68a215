package bd

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/api"
)

// event is an entry in a bead's history.
type event struct {
	Type      string    `json:"event_type"`
	Actor     string    `json:"actor"`
	NewValue  string    `json:"new_value"`
	CreatedAt time.Time `json:"created_at"`
}

func (e event) action() string {
	switch {
	case e.Type == "claimed", e.Type == "status_changed" && strings.Contains(e.NewValue, `"status":"in_progress"`):
		return api.BeadWasClaimed
	case e.Type == "unclaimed":
		return api.BeadWasReleased
	case e.Type == "closed":
		return api.BeadWasClosed
	}
	return ""
}

// likelyOrder is the order for actions that have the same time. Such ties are common, because bd
// records times only to the second.
var likelyOrder = []string{api.BeadWasCreated, api.BeadWasClaimed, api.BeadWasCommented, api.BeadWasClosed, api.BeadWasReleased}

// Touches returns the actions that actor has taken on beads, such as creating or closing one, oldest first. bd's own
// log of changes is off by default, so new beads and comments are found in the output of `bd export`. Finding the other
// actions takes one call of bd for each bead. So Touches makes that call only if isKnown is true for the bead, or if
// actor may have claimed or closed the bead after the time since.
func (db *Database) Touches(ctx context.Context, actor string, since time.Time, isKnown func(id string) bool) (touches []api.BeadTouch, _ error) {
	all, err := db.export.get(ctx, db.version, db.readExport)
	if err != nil {
		return nil, err
	}
	for _, bead := range all {
		add := func(by, action string, at time.Time) {
			if by == actor && action != "" {
				touches = append(touches, api.BeadTouch{ID: bead.ID, Title: bead.Title, Action: action, Time: at.UTC().Format(time.RFC3339)})
			}
		}
		add(bead.CreatedBy, api.BeadWasCreated, bead.CreatedAt)
		for _, comment := range bead.Comments {
			add(comment.Author, api.BeadWasCommented, comment.CreatedAt)
		}
		mayHaveChanged := bead.Status != statusOpen && (bead.Assignee == actor || bead.Assignee == "") && !bead.UpdatedAt.Before(since)
		if !mayHaveChanged && !isKnown(bead.ID) {
			continue
		}
		events, err := db.history(ctx, bead)
		if err != nil {
			return nil, err
		}
		for _, e := range events {
			add(e.Actor, e.action(), e.CreatedAt)
		}
	}
	slices.SortStableFunc(touches, func(a, b api.BeadTouch) int {
		if a.Time != b.Time {
			return strings.Compare(a.Time, b.Time)
		}
		return slices.Index(likelyOrder, a.Action) - slices.Index(likelyOrder, b.Action)
	})
	return touches, nil
}

func (db *Database) readExport(ctx context.Context) (all []issue, _ error) {
	out, err := db.run(ctx, canWait, "export")
	if err != nil {
		return nil, err
	}
	lines := json.NewDecoder(bytes.NewReader(out))
	for lines.More() {
		var bead issue
		if err := lines.Decode(&bead); err != nil {
			return nil, wrapParseError("export", err)
		}
		all = append(all, bead)
	}
	return all, nil
}

func (db *Database) history(ctx context.Context, bead issue) ([]event, error) {
	version := func() string { return fmt.Sprint(bead.UpdatedAt, bead.Status, bead.Assignee) }
	cached, _ := db.histories.LoadOrStore(bead.ID, &cache[[]event]{})
	return cached.(*cache[[]event]).get(ctx, version, func(ctx context.Context) ([]event, error) {
		return read[event](ctx, db, canWait, "history", bead.ID, "--events", "--limit=0")
	})
}
