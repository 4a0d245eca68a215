package core

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/race"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

const raceIDLength = 7

// CreateRace queues all of a race's entrants, or none.
func (c *Core) CreateRace(ctx context.Context, caller Caller, request api.NewRace) (api.Race, error) {
	entrants, err := race.Entrants(request)
	if err != nil {
		return api.Race{}, err
	}
	if err := checkRaceRepo(ctx, c.Repo, request); err != nil {
		return api.Race{}, err
	}
	return create(ctx, c, caller, []any{"race", request}, entrants, func(tx *store.Tx, ids []string) (api.Race, error) {
		started := api.RaceStarted{
			ID:               "r" + newID(raceIDLength),
			Title:            session.TitleOf(request.Title, request.Prompt, cmp.Or(request.Bead, "race")),
			Repo:             c.placeRepo(request.Repo),
			Bead:             request.Bead,
			TimeLimitSeconds: cmp.Or(request.TimeLimitSeconds, int(api.RaceTimeLimit/time.Second)),
		}
		if _, err := tx.Apply(session.Session{}, caller.Actor, session.Session{}.Record(started)); err != nil {
			return api.Race{}, err
		}
		for i, entrant := range entrants {
			if _, err := c.addSession(tx, caller, ids[i], entrant, session.Origin{Race: started.ID}); err != nil {
				return api.Race{}, err
			}
		}
		return standings(tx.View, started.ID)
	})
}

// checkRaceRepo refuses a mistyped repo once, where each entrant would fail with an alert of its own.
// It passes what the connected workers can't judge: a URL, or entrants that may wait for another worker.
func checkRaceRepo(ctx context.Context, findRepo func(context.Context, string) (api.RepoInfo, error), request api.NewRace) error {
	choosesWorker := func(e api.NewSession) bool {
		return len(e.Labels) > 0 || cmp.Or(e.Runtime, api.DefaultRuntime) != api.DefaultRuntime
	}
	if api.IsGitURL(request.Repo) || slices.ContainsFunc(request.Entrants, choosesWorker) {
		return nil
	}
	if _, err := findRepo(ctx, request.Repo); err != nil && api.AsProblem(err).Status == http.StatusUnprocessableEntity {
		return err
	}
	return nil
}

func readRace(v store.View, id string) (api.Race, []session.Session, error) {
	r, err := v.Race(id)
	if err != nil {
		return r, nil, err
	}
	entrants, err := v.Entrants(r)
	return r, entrants, err
}

func standings(v store.View, id string) (api.Race, error) {
	r, entrants, err := readRace(v, id)
	return race.Standings(r, entrants, time.Now()), err
}

// Race reads a race's standings.
func (c *Core) Race(ctx context.Context, id string) (api.Race, error) {
	return store.Read(ctx, c.store, func(v store.View) (api.Race, error) { return standings(v, id) })
}

// Races reads a page of races.
func (c *Core) Races(ctx context.Context, cursor string, limit int) (api.RacePage, error) {
	return store.Read(ctx, c.store, func(v store.View) (api.RacePage, error) {
		page, err := v.Races(cursor, limit)
		for i := 0; i < len(page.Races) && err == nil; i++ {
			page.Races[i], err = standings(v, page.Races[i].ID)
		}
		return page, err
	})
}

// Pick lands one entrant and stops the others. If it does not land, another may be picked.
func (c *Core) Pick(ctx context.Context, caller Caller, id string, pick api.Pick) (api.Race, error) {
	return once(ctx, c, caller, []any{"pick", id, pick}, func(tx *store.Tx) (api.Race, error) {
		if _, err := pickEntrant(tx, caller.Actor, id, pick); err != nil {
			return api.Race{}, err
		}
		return standings(tx.View, id)
	})
}

// queueLanding queues a session's work to land. Landing an entrant picks it, so
// that a race lands one entrant however the landing was requested.
func queueLanding(tx *store.Tx, actor, id string, request api.NewLanding) (store.Applied, error) {
	s, err := tx.Session(id)
	if err != nil {
		return store.Applied{}, err
	}
	if s.Race != "" && !s.HasWon() {
		return pickEntrant(tx, actor, s.Race, api.Pick{SessionID: id, NewLanding: request})
	}
	return decide(tx, id, actor, func(s session.Session) (session.Change, error) {
		return s.Land(newLandingID(id), request)
	})
}

func newLandingID(sessionID string) string { return sessionID + "-" + newID(landingIDLength) }

// pickEntrant queues the winner's landing and stops the other entrants. It returns the winner's change.
func pickEntrant(tx *store.Tx, actor, raceID string, pick api.Pick) (store.Applied, error) {
	r, entrants, err := readRace(tx.View, raceID)
	if err != nil {
		return store.Applied{}, err
	}
	if err := race.CheckPick(race.Standings(r, entrants, time.Now()), pick.SessionID); err != nil {
		return store.Applied{}, err
	}
	// The winner comes first, so that the others find the bead's claim in use.
	winner, err := decide(tx, pick.SessionID, actor, func(s session.Session) (session.Change, error) {
		return s.Win(newLandingID(s.ID), pick.NewLanding)
	})
	for _, other := range entrants {
		if err == nil && other.ID != pick.SessionID {
			_, err = decide(tx, other.ID, actor, func(s session.Session) (session.Change, error) { return s.Lose(pick.SessionID) })
		}
	}
	return winner, err
}

// fitToRace adds to an entrant's change what depends on the other entrants.
func fitToRace(v store.View, s session.Session, change session.Change) (session.Change, error) {
	if s.Race == "" || !slices.ContainsFunc(change.Tasks, func(w api.Work) bool { return w.Start != nil || w.Bead != nil || w.Remove != nil }) {
		return change, nil
	}
	r, entrants, err := readRace(v, s.Race)
	return race.Fit(r, entrants, s, change), err
}
