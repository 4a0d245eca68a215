package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/store"
)

// servedReads are the queries that go over HTTP. Each returns its number of results. One with a limit of zero has
// no target.
var servedReads = []struct {
	name  string
	limit float64
	read  func(context.Context, *andon) (int, error)
}{
	{"list a page of sessions", 1.5, func(ctx context.Context, a *andon) (int, error) {
		page, err := a.SessionPage(ctx, "", min(sessionsInShortLog(), api.MaxPage))
		return len(page.Sessions), err
	}},
	{"  every page", 0, func(ctx context.Context, a *andon) (int, error) {
		sessions, err := a.Sessions(ctx)
		return len(sessions), err
	}},
	{"snapshot", 1.5, func(ctx context.Context, a *andon) (int, error) {
		snapshot, err := a.Snapshot(ctx, "s0")
		return len(snapshot.Messages), err
	}},
}

// compareServing runs the built binary on each of two stores.
func compareServing(ctx context.Context, parent *workspace, o options, database string, stores ...string) (rows []row, err error) {
	var workspaces [2]*workspace
	var starts [2]trial
	for i := range workspaces {
		workspaces[i], err = newWorkspace(parent.root)
		if err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, workspaces[i].close()) }()
		if store.IsURL(stores[i]) {
			workspaces[i].env = []string{"ANDON_DATABASE=" + stores[i], "ANDON_TOKEN=" + rand.Text() + rand.Text()}
		} else if err := os.Symlink(filepath.Dir(stores[i]), workspaces[i].path("data")); err != nil {
			return nil, err
		}
		core, err := andonDaemon(o, workspaces[i].path("data"))
		if err != nil {
			return nil, err
		}
		starts[i] = core.startTrial(ctx, workspaces[i])
	}
	ours, theirs, err := interleave(logSamples, starts[0], starts[1])
	if err != nil {
		return nil, err
	}
	rows = append(rows, compareTimes(fmt.Sprintf("%d events on %s against a tenth: start, p50", *logEvents, database), 50, ours, theirs).atMost(1.5))

	var cores [2]*andon
	for i := range cores {
		cores[i], err = startAndon(ctx, workspaces[i], o)
		if err != nil {
			return rows, err
		}
	}
	for _, r := range servedReads {
		on := func(a *andon) trial {
			return func() (time.Duration, error) {
				start := time.Now()
				found, err := r.read(ctx, a)
				if err == nil && found == 0 {
					err = fmt.Errorf("%s found nothing", r.name)
				}
				return time.Since(start), err
			}
		}
		ours, theirs, err = interleave(logSamples, on(cores[0]), on(cores[1]))
		if err != nil {
			return rows, err
		}
		compared := compareTimes("  "+r.name, 50, ours, theirs)
		if r.limit > 0 {
			compared.row = compared.atMost(r.limit)
		}
		rows = append(rows, compared.row)
	}
	return rows, nil
}
