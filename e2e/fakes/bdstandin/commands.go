package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/pflag"
)

var reads = map[string]func(*database) error{
	"list": func(db *database) error {
		return db.list(func(bead *issue) bool { return *all || bead.Status != "closed" })
	},
	"ready": func(db *database) error {
		return db.list(func(bead *issue) bool {
			return bead.Status == "open" && len(db.blockers(bead)) == 0 && !bead.DeferUntil.After(now)
		})
	},
	"blocked": func(db *database) error {
		type row struct {
			*issue
			BlockedBy []string `json:"blocked_by"`
		}
		rows := []row{}
		for _, bead := range db.Issues {
			if blockers := db.blockers(bead); bead.Status != "closed" && len(blockers) > 0 {
				rows = append(rows, row{bead, blockers})
			}
		}
		return emit(rows)
	},
	"show": func(db *database) error {
		bead, err := db.find(pflag.Arg(1))
		if err != nil {
			return errors.Join(err, emit(map[string]string{"error": "no issues found matching the provided IDs"}))
		}
		return emit([]*issue{bead})
	},
	"history": func(db *database) error { return emit(db.Events[pflag.Arg(1)]) },
	"export": func(db *database) (err error) {
		for _, bead := range db.Issues {
			err = errors.Join(err, emit(bead))
		}
		return err
	},
}

func (db *database) list(wanted func(*issue) bool) error {
	rows := slices.DeleteFunc(append([]*issue{}, db.Issues...), func(bead *issue) bool { return !wanted(bead) })
	slices.SortStableFunc(rows, func(a, b *issue) int { return a.Priority - b.Priority })
	return emit(rows[:min(len(rows), cmp.Or(*limit, len(rows)))])
}

var writes = map[string]func(*database) (any, error){
	"create":    create,
	"import":    importLines,
	"update":    change(1, update),
	"unclaim":   change(1, unclaim),
	"heartbeat": change(1, heartbeat),
	"close":     change(1, closeIssue),
	"reopen":    change(1, reopen),
	"comments": change(2, func(_ *database, bead *issue) error {
		bead.Comments = append(bead.Comments, &comment{*actor, pflag.Arg(3), now})
		return nil
	}),
	"dep": change(2, func(_ *database, bead *issue) error {
		bead.Dependencies = append(bead.Dependencies, edge{bead.ID, pflag.Arg(3), "blocks"})
		return nil
	}),
}

// change returns a command that edits one bead. The command's nth argument is the bead's id.
func change(n int, edit func(*database, *issue) error) func(*database) (any, error) {
	return func(db *database) (any, error) {
		bead, err := db.find(pflag.Arg(n))
		if err != nil {
			return nil, err
		}
		return []*issue{bead}, edit(db, bead)
	}
}

func create(db *database) (any, error) {
	level, err := strconv.Atoi(*priority)
	if err != nil {
		return nil, err
	}
	bead := &issue{
		ID: cmp.Or(*newID, fmt.Sprintf("%s-n%d", db.Prefix, len(db.Issues)+1)), Title: pflag.Arg(1),
		Description: *text, Design: *design, Acceptance: *acceptance,
		Status: "open", Priority: level, Type: *kind, Labels: *labels, CreatedBy: *actor,
	}
	for _, blocker := range *deps {
		bead.Dependencies = append(bead.Dependencies, edge{bead.ID, blocker, "blocks"})
	}
	return bead, db.add(bead)
}

func importLines(db *database) (any, error) {
	file, err := os.Open(pflag.Arg(1))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for lines := json.NewDecoder(file); err == nil && lines.More(); {
		bead := &issue{Status: "open", Type: "task"}
		err = lines.Decode(bead)
		if err == nil {
			err = db.add(bead)
		}
	}
	return struct{}{}, err
}

// update claims a bead or changes its status. Like the real bd, it allows claiming a blocked bead.
func update(db *database, bead *issue) error {
	switch {
	case !*claim:
		bead.Status = cmp.Or(*status, bead.Status)
		db.recordEvent(bead, "status_changed", fmt.Sprintf(`{"status":%q}`, bead.Status))
	case bead.Assignee != "" && bead.Assignee != *actor:
		return fmt.Errorf("issue already claimed by %s", bead.Assignee)
	case bead.Status == "open":
		bead.Status = "in_progress"
		bead.Assignee = *actor
		bead.HeartbeatAt = now
		db.recordEvent(bead, "claimed", "")
	case bead.Status != "in_progress" || bead.Assignee == "":
		return fmt.Errorf("issue not claimable: status %s", bead.Status)
	}
	return nil
}

func unclaim(db *database, bead *issue) error {
	switch {
	case bead.Status == "closed":
		return fmt.Errorf("cannot unclaim closed issue %s", bead.ID)
	case bead.Assignee != cmp.Or(*ifAssignee, *actor) && !*force:
		return fmt.Errorf("%s is held by %q", bead.ID, bead.Assignee)
	}
	bead.Status = "open"
	bead.Assignee = ""
	db.recordEvent(bead, "unclaimed", "")
	return nil
}

func heartbeat(_ *database, bead *issue) error {
	if bead.Status != "in_progress" || bead.Assignee != *actor {
		return fmt.Errorf("heartbeat %s: it is not in progress for %s", bead.ID, *actor)
	}
	bead.HeartbeatAt = now
	return nil
}

func closeIssue(db *database, bead *issue) error {
	switch blockers := db.blockers(bead); {
	case bead.Status == "closed":
		return nil
	case *force:
	case bead.Assignee != "" && bead.Assignee != *actor:
		return fmt.Errorf("cannot close %s: assignee is %q, actor is %q; reclaim or use --force to override", bead.ID, bead.Assignee, *actor)
	case len(blockers) > 0:
		return fmt.Errorf("cannot close blocked issue: %s is blocked by %v (use --force to override)", bead.ID, blockers)
	}
	bead.Status = "closed"
	bead.CloseReason = *reason
	db.recordEvent(bead, "closed", *reason)
	return nil
}

// reopen opens a closed bead again. Like the real bd, it keeps the assignee.
func reopen(db *database, bead *issue) error {
	if bead.Status == "closed" {
		bead.Status = "open"
		bead.CloseReason = ""
		db.recordEvent(bead, "reopened", "")
	}
	return nil
}
