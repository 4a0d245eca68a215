// Histories plays a seeded random history on the real core, with a fake worker that runs
// nothing. It prints the log as JSON, with listings of the sessions taken along the way.
// The workspace's tests check that its reducer gets the same sessions from that log.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"log"
	"math/rand/v2"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core"
	"github.com/andon/andon/internal/core/auth"
)

var operator = auth.Caller{Actor: "operator", Tenant: api.DefaultTenant}

// listing is what the workspace reads when a page opens.
type listing struct {
	Sessions    []api.Session    `json:"sessions"`
	Escalations []api.Escalation `json:"escalations"`
	From        int64            `json:"from"` // the seq of the first event after the listing's cursor
	cursor      string
}

type history struct {
	Events   []api.Event `json:"events"`
	Listings []*listing  `json:"listings"`

	core *core.Core
	mu   sync.Mutex // guards Listings
}

func main() {
	seed := flag.Uint64("seed", 1, "which history")
	steps := flag.Int("steps", 300, "how long it is")
	flag.Parse()
	if err := run(*seed, *steps); err != nil {
		log.Fatal(err)
	}
}

func run(seed uint64, steps int) error {
	folder, err := os.MkdirTemp("", "andon-history-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	opened, err := core.Open(ctx, core.Options{DataDir: folder, DefaultRepo: "/shop"})
	if err != nil {
		return err
	}
	defer opened.Close()

	h := &history{core: opened}
	w, err := register(ctx, h, seed)
	if err != nil {
		return err
	}
	errDone := errors.New("the history is over")
	running, ctx := errgroup.WithContext(ctx)
	running.Go(func() error { return w.work(ctx) })
	running.Go(func() error {
		if err := errors.Join(play(ctx, w, newDice(seed, 0), steps), h.readLog(ctx)); err != nil {
			return err
		}
		return errDone
	})
	if err := running.Wait(); !errors.Is(err, errDone) {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(h)
}

// list adds a listing of the sessions as they are now.
func (h *history) list(ctx context.Context) (*listing, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	sessions, err := h.core.Query.Sessions(ctx, operator, "", 0)
	if err != nil {
		return nil, err
	}
	open, err := h.core.Query.Escalations(ctx, api.EscalationOpen, "", 0)
	now := &listing{Sessions: sessions.Sessions, Escalations: open.Escalations, cursor: sessions.Cursor}
	h.Listings = append(h.Listings, now)
	return now, err
}

func (h *history) readLog(ctx context.Context) (err error) {
	for page := (api.EventPage{More: true}); page.More; {
		page, err = h.core.Query.Events(ctx, api.EventQuery{Cursor: page.Cursor})
		if err != nil {
			return err
		}
		h.Events = append(h.Events, page.Events...)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, listed := range h.Listings {
		next, err := h.core.Query.Events(ctx, api.EventQuery{Cursor: listed.cursor, Limit: 1})
		if err != nil {
			return err
		}
		listed.From = h.Events[len(h.Events)-1].Seq + 1
		if len(next.Events) > 0 {
			listed.From = next.Events[0].Seq
		}
	}
	return nil
}

type dice struct{ *rand.Rand }

func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} }

func (d dice) flip() bool { return d.IntN(2) == 0 }

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }
