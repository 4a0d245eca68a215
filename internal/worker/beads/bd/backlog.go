package bd

import (
	"context"
	"slices"
	"time"

	"github.com/andon/andon/api"
)

const (
	statusOpen       = "open"
	statusInProgress = "in_progress"
)

// issue has only the fields that we use: real backlogs hold all sorts in the others.
type issue struct {
	ID           string    `json:"id"`
	Title        string    `json:"title"`
	Status       string    `json:"status"`
	Priority     int       `json:"priority"`
	Type         string    `json:"issue_type"`
	Labels       []string  `json:"labels"`
	Assignee     string    `json:"assignee"`
	CreatedBy    string    `json:"created_by"`
	CreatedAt    time.Time `json:"created_at"`
	UpdatedAt    time.Time `json:"updated_at"`
	DeferUntil   time.Time `json:"defer_until"`
	Dependencies []struct {
		On   string `json:"depends_on_id"`
		Type string `json:"type"`
	} `json:"dependencies"`
	Comments []struct {
		Author    string    `json:"author"`
		CreatedAt time.Time `json:"created_at"`
	} `json:"comments"`
}

type backlog struct {
	beads []api.Bead
	until time.Time // when a deferred bead next falls due, if one will
}

// Backlog gives every bead, in bd's order. Callers share it, and must not change it.
func (db *Database) Backlog(ctx context.Context) ([]api.Bead, error) {
	got, err := db.backlog.get(ctx, db.version, db.readBacklog)
	if err == nil && !got.until.IsZero() && time.Now().After(got.until) {
		db.writes.Add(1) // The clock has changed what is ready, as a write would.
		got, err = db.backlog.get(ctx, db.version, db.readBacklog)
	}
	return got.beads, err
}

// readBacklog takes two calls, and the database may change between them. The list
// comes second, so it has every reason why a bead that was ready no longer is.
func (db *Database) readBacklog(ctx context.Context) (got backlog, _ error) {
	began := time.Now()
	ready, err := read[issue](ctx, db, refresh, "ready", "--limit=0", "--brief")
	if err != nil {
		return got, err
	}
	listed, err := read[issue](ctx, db, refresh, "list", "--all", "--limit=0", "--brief", "--include-gates")
	if err != nil {
		return got, err
	}
	readyAs, byID := map[string]string{}, map[string]*issue{}
	for _, bead := range ready {
		readyAs[bead.ID] = bead.Status
	}
	for i := range listed {
		byID[listed[i].ID] = &listed[i]
	}
	for _, bead := range listed {
		blockers := blockersOf(&bead, byID)
		waits := slices.ContainsFunc(blockers, func(id string) bool { return byID[id] != nil && byID[id].Status != api.BeadClosed })
		reopened, err := db.isReopened(ctx, bead)
		if err != nil {
			return got, err
		}
		got.beads = append(got.beads, api.Bead{
			ID: bead.ID, Title: bead.Title, Priority: bead.Priority, Status: bead.Status, Type: bead.Type,
			Labels: bead.Labels, Assignee: bead.Assignee, BlockedBy: blockers,
			// bd calls a bead ready that is assigned to someone, but lets nobody else claim it.
			Ready: readyAs[bead.ID] == bead.Status && (bead.Assignee == "" || reopened) && !waits,
		})
		if bead.DeferUntil.After(began) && (got.until.IsZero() || bead.DeferUntil.Before(got.until)) {
			got.until = bead.DeferUntil
		}
	}
	return got, nil
}

// blockersOf includes those of the bead's parents, since what blocks an epic blocks its parts.
func blockersOf(bead *issue, byID map[string]*issue) (ids []string) {
	family := []*issue{bead}
	for i := 0; i < len(family); i++ {
		for _, edge := range family[i].Dependencies {
			switch other := byID[edge.On]; {
			case edge.Type == "blocks" || edge.Type == "conditional-blocks":
				ids = append(ids, edge.On)
			case edge.Type == "parent-child" && other != nil && !slices.Contains(family, other):
				family = append(family, other)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
