package core

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/backlog"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// checkBeadFree refuses to start or resume a session whose bead has another at work.
func checkBeadFree(v store.View, s session.Session) error {
	if s.Bead == "" {
		return nil
	}
	others, err := v.Within(s.Tenant).BeadSessions(s.Repo)
	for _, other := range others {
		atWork := other.Status != api.Ended && !other.HasCompletedBead()
		if other.Bead == s.Bead && other.ID != s.ID && atWork && (s.Race == "" || other.Race != s.Race) {
			return api.Conflict(api.CodeBeadTaken, "session %s is working on %s already", other.ID, s.Bead).WithHint("open it, or stop it first")
		}
	}
	return err
}

// backlog asks a worker for a repo's beads, and stages them.
func (c *Core) backlog(ctx context.Context, root string) (staged []api.Bead, work backlog.Work, err error) {
	live, err := c.workerWith(ctx, root)
	if err != nil {
		return nil, work, err
	}
	// bd is read first. Read second, it could show as closed a bead whose session we had not seen.
	listed, err := live.Backlog(ctx, root)
	if err != nil {
		return nil, work, err
	}
	left, err := store.Read(ctx, c.store, func(v store.View) (left []store.LeftBranch, err error) {
		work.Sessions, err = v.BeadSessions(root)
		if err != nil {
			return nil, err
		}
		return v.LeftBranches(root)
	})
	work.Stranded = map[string]bool{}
	for _, branch := range left {
		if err == nil && !work.Stranded[branch.Bead] {
			work.Stranded[branch.Bead], err = live.IsUnmerged(ctx, root, branch.Worktree)
		}
	}
	work.Unchanged = findUnchanged(ctx, c.Relay.Diff, listed.Beads, work.Sessions)
	return backlog.Stage(listed.Beads, work), work, err
}

type diffFunc func(ctx context.Context, sessionID string, query api.DiffQuery) (api.Diff, error)

// findUnchanged returns the ids of the sessions whose bead is closed and whose diff is
// empty. A session whose diff can't be read is assumed to have work.
func findUnchanged(ctx context.Context, readDiff diffFunc, beads []api.Bead, sessions []session.Session) map[string]bool {
	unchanged := map[string]bool{}
	for _, s := range sessions {
		isClosed := func(bead api.Bead) bool { return bead.ID == s.Bead && bead.Status == api.BeadClosed }
		if backlog.MayBeUnchanged(s) && slices.ContainsFunc(beads, isClosed) {
			diff, err := readDiff(ctx, s.ID, api.DiffQuery{})
			unchanged[s.ID] = err == nil && diff.Changes.Files == 0
		}
	}
	return unchanged
}

// Beads reads a page of a repo's backlog, or of the beads whose id, title or labels have every word of text.
func (c *Core) Beads(ctx context.Context, repo, text, cursor string, limit int) (api.BeadPage, error) {
	from, err := strconv.Atoi(cmp.Or(cursor, "0"))
	if err != nil || from < 0 {
		return api.BeadPage{}, api.NewProblem(http.StatusBadRequest, api.CodeBadCursor, "%.60q is not a cursor of a backlog", cursor)
	}
	info, err := c.Repo(ctx, repo)
	if err != nil {
		return api.BeadPage{}, err
	}
	beads, _, err := c.backlog(ctx, info.Root)
	if err != nil {
		return api.BeadPage{}, err
	}
	words := strings.Fields(strings.ToLower(text))
	beads = slices.DeleteFunc(beads, func(bead api.Bead) bool {
		all := strings.ToLower(bead.ID + " " + bead.Title + " " + strings.Join(bead.Labels, " "))
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(all, word) })
	})
	from = min(from, len(beads))
	to := min(from+cmp.Or(limit, api.MaxPage), len(beads))
	return api.BeadPage{Repo: info.Root, Beads: beads[from:to], Total: len(beads), Cursor: strconv.Itoa(to), More: to < len(beads)}, nil
}
