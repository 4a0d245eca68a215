// Package beads is the worker's feature for Beads, an issue tracker that lives in a repository. A bead is one issue,
// and bd is the tracker's command. The feature claims a session's bead, renews the claim, closes or releases the bead,
// and reports what the session itself does with bd. Package bd makes the calls.
//
// Start reading at Feature.Handlers. claim.go has a bead's steps in order, and scan.go has the reporting.
package beads

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/worker/beads/bd"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/session"
	"github.com/andon/andon/internal/worker/shellenv"
	"github.com/andon/andon/internal/workerrpc"
)

// errBeadsInURL refuses beads for a git URL. A clone has no files checked out, and a claim in one worker's clone would
// not stop another worker from claiming the same bead.
var errBeadsInURL = api.Invalid(api.CodeNoBeads, "beads need a checkout with their database, and the repo is a git URL").
	WithHint("name a checkout on one of the workers")

// Changes counts a session's changes and reports the totals.
type Changes interface {
	Count(ctx context.Context, s *session.Session, run api.RunRef)
}

// Feature handles beads.
type Feature struct {
	feature.Deps
	changes   Changes
	databases bd.Databases
}

// New returns the feature.
func New(deps feature.Deps, changes Changes) *Feature {
	return &Feature{Deps: deps, changes: changes}
}

// Handlers implements feature.Feature.
func (f *Feature) Handlers() feature.Handlers {
	return feature.Handlers{
		Tasks:       feature.Tasks{api.BeadTask: f.closeOrRelease},
		Live:        workerrpc.Live{Backlog: f.backlog},
		WatchRun:    f.watchRun,
		LoadSession: f.loadState,
		Env:         f.environment,
		Background: func(ctx context.Context) {
			f.loadEarlierSessions()
			f.renewLeases(ctx)
		},
	}
}

func (f *Feature) backlog(ctx context.Context, dir string) (api.Backlog, error) {
	db, _, err := f.findDatabase(ctx, dir)
	if err != nil {
		return api.Backlog{}, err
	}
	listed, err := db.Backlog(ctx)
	return api.Backlog{Beads: listed}, err
}

// findDatabase returns the database of the checkout that contains a folder, and the top of that checkout.
func (f *Feature) findDatabase(ctx context.Context, dir string) (db *bd.Database, top string, _ error) {
	if api.IsGitURL(dir) {
		return nil, "", errBeadsInURL
	}
	checkout, err := f.Machine.FindRepo(ctx, dir)
	if err != nil {
		return nil, "", err
	}
	db, err = f.databases.Find(checkout.Repo, checkout.MainRepo)
	return db, checkout.Repo, err
}

// databaseOf returns the database of a session's checkout. It returns nil if there is
// none, which is true of most repos.
func (f *Feature) databaseOf(checkout *git.Worktree) *bd.Database {
	if checkout == nil {
		return nil
	}
	db, err := f.databases.Find(checkout.Repo, checkout.MainRepo)
	if err != nil {
		return nil
	}
	return db
}

// RecordDatabase records which database a session's programs will use, if its checkout has one.
func (f *Feature) RecordDatabase(s *session.Session, checkout *git.Worktree) error {
	db := f.databaseOf(checkout)
	if db == nil {
		return nil
	}
	return updateRecord(s, func(r *record) {
		if r.Dir != db.Dir {
			r.Dir = db.Dir
			r.ReportedUntil = time.Now().Add(-time.Second) // bd's times are in whole seconds.
		}
	})
}

// environment makes a session's bd use the same database as the worker, and sign its changes with the session's name.
func (f *Feature) environment(request session.SpecRequest, inherited shellenv.Env) map[string]string {
	checkout := request.Record.Checkout
	db := f.databaseOf(checkout)
	if db == nil {
		return nil
	}
	delete(inherited, "BEADS_DIR")
	env := map[string]string{"BEADS_ACTOR": actorOf(request.Task.SessionID)}
	if request.Created.Bead != "" {
		env["ANDON_BEAD"] = request.Created.Bead
	}
	// bd finds the main checkout's database by itself. BEADS_DIR is set only if it is needed, because the variable also
	// redirects any bd that the project's tests run in a folder of their own.
	if db.Dir != filepath.Join(checkout.MainRepo, ".beads") || os.Getenv("BEADS_DIR") != "" {
		env["BEADS_DIR"] = db.Dir
	}
	return env
}

// actorOf returns the name that bd knows a session or a race by.
func actorOf(id string) string { return api.BeadActorPrefix + id }

// claimantOf returns the name under which a session claims its bead. All sessions of a race share one name.
func claimantOf(sessionID, raceID string) string { return actorOf(cmp.Or(raceID, sessionID)) }
