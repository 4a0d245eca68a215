package core

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/core/fleet"
	"github.com/andon/andon/internal/core/idempotent"
	"github.com/andon/andon/internal/core/race"
	"github.com/andon/andon/internal/core/randomid"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
	"github.com/andon/andon/internal/core/transition"
)

const raceIDLength = 7

// Races has the requests on races. In a race, several sessions try the same piece of work, and one of them lands.
type Races struct {
	db      *store.Store
	repos   *fleet.Repos
	creator *creator
}

// Create starts a race. It queues all of the entrants, or none.
func (r *Races) Create(ctx context.Context, caller auth.Caller, request api.NewRace) (api.Race, error) {
	entrants, err := race.Entrants(request)
	if err != nil {
		return api.Race{}, err
	}
	if err := r.checkRepo(ctx, request); err != nil {
		return api.Race{}, err
	}
	return createSessions(ctx, r.creator, caller.Request("race", request), entrants, func(tx *store.Tx, ids []string) (api.Race, error) {
		started := api.RaceStarted{
			ID:               "r" + randomid.New(raceIDLength),
			Title:            session.TitleOf(request.Title, request.Prompt, cmp.Or(request.Bead, "race")),
			Repo:             r.repos.Resolve(request.Repo),
			Bead:             request.Bead,
			TimeLimitSeconds: cmp.Or(request.TimeLimitSeconds, int(api.RaceTimeLimit/time.Second)),
		}
		var noSession session.Session
		if _, err := tx.Apply(noSession, caller.Actor, noSession.Record(started)); err != nil {
			return api.Race{}, err
		}
		for i, entrant := range entrants {
			if _, err := r.creator.add(tx, caller, ids[i], entrant, session.CreateOptions{Race: started.ID}); err != nil {
				return api.Race{}, err
			}
		}
		return readRanking(tx.View, started.ID)
	})
}

// checkRepo refuses a mistyped repo once, so that the entrants don't each fail with an alert of their own.
// It does nothing when the connected workers can't tell: if the repo is a URL, or if an entrant may wait
// for another worker.
func (r *Races) checkRepo(ctx context.Context, request api.NewRace) error {
	choosesWorker := func(entrant api.NewSession) bool {
		return len(entrant.Labels) > 0 || cmp.Or(entrant.Runtime, api.DefaultRuntime) != api.DefaultRuntime
	}
	if api.IsGitURL(request.Repo) || slices.ContainsFunc(request.Entrants, choosesWorker) {
		return nil
	}
	if _, err := r.repos.Describe(ctx, request.Repo); err != nil && api.AsProblem(err).Status == http.StatusUnprocessableEntity {
		return err
	}
	return nil
}

// Get returns a race with its current ranking.
func (r *Races) Get(ctx context.Context, id string) (api.Race, error) {
	return store.Read(ctx, r.db, func(v store.View) (api.Race, error) { return readRanking(v, id) })
}

// List returns a page of races with their current rankings, oldest first.
func (r *Races) List(ctx context.Context, cursor string, limit int) (api.RacePage, error) {
	return store.Read(ctx, r.db, func(v store.View) (api.RacePage, error) {
		page, err := v.Races().Page(cursor, limit)
		if err != nil {
			return page, err
		}
		for i, stored := range page.Races {
			page.Races[i], err = readRanking(v, stored.ID)
			if err != nil {
				return page, err
			}
		}
		return page, nil
	})
}

// Pick lands one entrant and stops the others. If the landing fails, another entrant may be picked.
func (r *Races) Pick(ctx context.Context, caller auth.Caller, id string, pick api.Pick) (api.Race, error) {
	return idempotent.Update(ctx, r.db, caller.Request("pick", id, pick), func(tx *store.Tx) (api.Race, error) {
		if _, err := pickEntrant(tx, caller.Actor, id, pick); err != nil {
			return api.Race{}, err
		}
		return readRanking(tx.View, id)
	})
}

func readRanking(v store.View, raceID string) (api.Race, error) {
	stored, entrants, err := transition.ReadRace(v, raceID)
	return race.Rank(stored, entrants, time.Now()), err
}

// pickEntrant queues the winner's landing and stops the other entrants. It returns the winner's change.
func pickEntrant(tx *store.Tx, actor, raceID string, pick api.Pick) (store.Applied, error) {
	stored, entrants, err := transition.ReadRace(tx.View, raceID)
	if err != nil {
		return store.Applied{}, err
	}
	if err := race.CheckPick(race.Rank(stored, entrants, time.Now()), pick.SessionID); err != nil {
		return store.Applied{}, err
	}
	// The winner is changed first, so that the others see that it still needs the bead, and don't release the bead.
	winner, err := transition.Apply(tx, pick.SessionID, actor, func(s session.Session) (session.Change, error) {
		return s.Win(newLandingID(s.ID), pick.NewLanding)
	})
	if err != nil {
		return winner, err
	}
	lose := func(s session.Session) (session.Change, error) { return s.Lose(pick.SessionID) }
	for _, entrant := range entrants {
		if entrant.ID == pick.SessionID {
			continue
		}
		if _, err := transition.Apply(tx, entrant.ID, actor, lose); err != nil {
			return winner, err
		}
	}
	return winner, nil
}
