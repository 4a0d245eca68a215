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

// issue is a bead as bd lists it. It has only the fields that Andon uses, because the types of the
// other fields vary in real backlogs.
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
	beads   []api.Bead
	nextDue time.Time // when the next deferred bead becomes ready; zero if there is none
}

// Backlog returns every bead, in bd's order. All callers share the slice, and must not change it.
func (db *Database) Backlog(ctx context.Context) ([]api.Bead, error) {
	result, err := db.backlog.get(ctx, db.version, db.readBacklog)
	if err == nil && !result.nextDue.IsZero() && time.Now().After(result.nextDue) {
		db.writes.Add(1) // A deferred bead has become ready, so change the version as a write would.
		result, err = db.backlog.get(ctx, db.version, db.readBacklog)
	}
	return result.beads, err
}

// readBacklog makes two calls, and the database may change between them. The full list is read
// second, so that it shows any ready bead that has been blocked or claimed in between.
func (db *Database) readBacklog(ctx context.Context) (result backlog, _ error) {
	began := time.Now()
	ready, err := read[issue](ctx, db, canWait, "ready", "--limit=0", "--brief")
	if err != nil {
		return result, err
	}
	listed, err := read[issue](ctx, db, canWait, "list", "--all", "--limit=0", "--brief", "--include-gates")
	if err != nil {
		return result, err
	}
	readyStatus := map[string]string{} // the status that each ready bead had
	for _, bead := range ready {
		readyStatus[bead.ID] = bead.Status
	}
	byID := map[string]*issue{}
	for i := range listed {
		byID[listed[i].ID] = &listed[i]
	}
	for _, bead := range listed {
		blockers := blockersOf(&bead, byID)
		isBlocked := slices.ContainsFunc(blockers, func(id string) bool { return byID[id] != nil && byID[id].Status != api.BeadClosed })
		reopened, err := db.isReopened(ctx, bead)
		if err != nil {
			return result, err
		}
		result.beads = append(result.beads, api.Bead{
			ID:        bead.ID,
			Title:     bead.Title,
			Priority:  bead.Priority,
			Status:    bead.Status,
			Type:      bead.Type,
			Labels:    bead.Labels,
			Assignee:  bead.Assignee,
			BlockedBy: blockers,
			// bd lists an assigned bead as ready, although it lets nobody else claim that bead.
			Ready: readyStatus[bead.ID] == bead.Status && (bead.Assignee == "" || reopened) && !isBlocked,
		})
		if bead.DeferUntil.After(began) && (result.nextDue.IsZero() || bead.DeferUntil.Before(result.nextDue)) {
			result.nextDue = bead.DeferUntil
		}
	}
	return result, nil
}

// blockersOf returns the ids of the beads that block a bead or one of its parents. Whatever blocks a parent, such as an
// epic, also blocks its children.
func blockersOf(bead *issue, byID map[string]*issue) (ids []string) {
	lineage := []*issue{bead}
	for i := 0; i < len(lineage); i++ {
		for _, edge := range lineage[i].Dependencies {
			switch other := byID[edge.On]; {
			case edge.Type == "blocks" || edge.Type == "conditional-blocks":
				ids = append(ids, edge.On)
			case edge.Type == "parent-child" && other != nil && !slices.Contains(lineage, other):
				lineage = append(lineage, other)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
