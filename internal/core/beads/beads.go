// Package beads answers the core's requests about a repo's backlog and its dispatch.
// A bead is an issue in the repo's bd tracker, which only a worker can read. This package
// fetches the beads and the sessions, and package backlog combines them.
// Start reading at Service.List.
package beads

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/backlog"
	"github.com/andon/andon/internal/core/fleet"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// DiffFunc returns the diff of a session's work.
type DiffFunc func(ctx context.Context, sessionID string, query api.DiffQuery) (api.Diff, error)

// Service reads backlogs, and stores each repo's dispatch settings.
type Service struct {
	db       *store.Store
	fleet    *fleet.Fleet
	repos    *fleet.Repos
	readDiff DiffFunc
}

// New returns a Service.
func New(db *store.Store, workers *fleet.Fleet, repos *fleet.Repos, readDiff DiffFunc) *Service {
	return &Service{db: db, fleet: workers, repos: repos, readDiff: readDiff}
}

// List returns a page of a repo's backlog. It has only the beads whose id, title or labels contain every word of text.
func (s *Service) List(ctx context.Context, repo, text, cursor string, limit int) (api.BeadPage, error) {
	from, err := strconv.Atoi(cmp.Or(cursor, "0"))
	if err != nil || from < 0 {
		return api.BeadPage{}, api.NewProblem(http.StatusBadRequest, api.CodeBadCursor, "%.60q is not a cursor of a backlog", cursor)
	}
	info, err := s.repos.Describe(ctx, repo)
	if err != nil {
		return api.BeadPage{}, err
	}
	beads, _, err := s.readBacklog(ctx, info.Root)
	if err != nil {
		return api.BeadPage{}, err
	}
	words := strings.Fields(strings.ToLower(text))
	beads = slices.DeleteFunc(beads, func(bead api.Bead) bool { return !containsAll(bead, words) })
	from = min(from, len(beads))
	to := min(from+cmp.Or(limit, api.MaxPage), len(beads))
	return api.BeadPage{Repo: info.Root, Beads: beads[from:to], Total: len(beads), Cursor: strconv.Itoa(to), More: to < len(beads)}, nil
}

func containsAll(bead api.Bead, lowerCaseWords []string) bool {
	text := strings.ToLower(bead.ID + " " + bead.Title + " " + strings.Join(bead.Labels, " "))
	return !slices.ContainsFunc(lowerCaseWords, func(word string) bool { return !strings.Contains(text, word) })
}

// readBacklog returns a repo's beads with their stages, and what sessions have done for them.
func (s *Service) readBacklog(ctx context.Context, root string) (staged []api.Bead, work backlog.Work, err error) {
	worker, err := s.repos.WorkerFor(ctx, root)
	if err != nil {
		return nil, work, err
	}
	// bd is read before the store. In the other order, bd could show a bead as closed while the
	// bead's session is missing from the list. That session's work would then seem to have landed.
	listed, err := worker.Backlog(ctx, root)
	if err != nil {
		return nil, work, err
	}
	branches, err := store.Read(ctx, s.db, func(v store.View) (_ []store.LeftBranch, err error) {
		work.Sessions, err = v.Beads().Sessions(root)
		if err != nil {
			return nil, err
		}
		return v.Beads().LeftBranches(root)
	})
	if err != nil {
		return nil, work, err
	}
	work.UnmergedBeads = map[string]bool{}
	for _, branch := range branches {
		if work.UnmergedBeads[branch.Bead] {
			continue
		}
		work.UnmergedBeads[branch.Bead], err = worker.IsUnmerged(ctx, root, branch.Worktree)
		if err != nil {
			return nil, work, err
		}
	}
	work.UnchangedSessions = s.findUnchanged(ctx, listed.Beads, work.Sessions)
	return backlog.AssignStages(listed.Beads, work), work, nil
}

// findUnchanged returns the ids of the sessions whose bead is closed and whose diff is
// empty. A session whose diff can't be read is assumed to have work.
func (s *Service) findUnchanged(ctx context.Context, beads []api.Bead, sessions []session.Session) map[string]bool {
	unchanged := map[string]bool{}
	for _, candidate := range sessions {
		isClosed := func(bead api.Bead) bool { return bead.ID == candidate.Bead && bead.Status == api.BeadClosed }
		if backlog.MayBeUnchanged(candidate) && slices.ContainsFunc(beads, isClosed) {
			diff, err := s.readDiff(ctx, candidate.ID, api.DiffQuery{})
			unchanged[candidate.ID] = err == nil && diff.Changes.Files == 0
		}
	}
	return unchanged
}

func (s *Service) sessionsWithBeads(ctx context.Context, root string) ([]session.Session, error) {
	return store.Read(ctx, s.db, func(v store.View) ([]session.Session, error) { return v.Beads().Sessions(root) })
}
