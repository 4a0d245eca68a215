// Package soak_test kills Andon's processes and fills its disks at random moments, while simulated
// users work. Each user is a load, and records what Andon acknowledged to it. At the end, each load
// checks its record against Andon's state: nothing may be lost, done twice or left behind.
//
// The seed decides which process each kill hits, and how long the kill waits. What that process is
// doing at the time depends on the machine. Start reading at the function soak.
package soak_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/andon/andon/e2e/harness"
)

var (
	kills        = flag.Int("kills", 30, "how often to kill the core or the remote worker")
	seed         = flag.Uint64("seed", 0, "the seed of the kills; by default a new one")
	killInterval = flag.Duration("kill-interval", 300*time.Millisecond, "the mean time between kills; raise it on a slow machine")
	pi           = flag.Bool("pi", false, "also chat with real Pi, which costs more than all the stand-ins")
	fill         = flag.Bool("fill", false, "also fill and free the disks of the data folders and the repos; needs Linux, and root or unshare -Urm")
)

const killsPerRound = 25

func TestMain(m *testing.M) {
	flag.Parse()
	for *seed == 0 {
		*seed = rand.Uint64()
	}
	harness.Main(m)
}

// load is one simulated user, who repeats the same step.
type load struct {
	name string
	pace time.Duration                          // the pause after each step
	step func(ctx context.Context, n int) error // n counts from 1
	// audit compares the load's record with Andon's state, after the kills.
	audit func(t *testing.T)

	steps       int // how many steps are done
	interrupted int // how many of those had a kill during them
}

func TestRandomKillsCauseNoLossDuplicateOrLeak(t *testing.T) { soak(t, *fill) }

func soak(t *testing.T, fillDisks bool) {
	t.Helper()
	t.Logf("-kills %d -seed %d -fill=%t", *kills, *seed, fillDisks)
	r := newInstallation(t, fillDisks)
	here := placement{name: "built-in"}
	there := placement{name: "remote", labels: remoteLabels}
	shop := r.newRepo("shop")
	var loads []*load
	loads = append(loads, r.standInChat(here), r.typingLoad(here), r.viewingLoad(here), r.holderKiller(here),
		r.landingLoad(here, shop, "first"), r.landingLoad(here, shop, "second"), r.gitKiller(here, r.newRepo("fragile")))
	r.startWorker() // Start it only now, so that the sessions above are on the built-in worker.
	loads = append(loads, r.standInChat(there), r.typingLoad(there), r.viewingLoad(there), r.landingLoad(there, r.newRepo("far"), "third"), r.shortSessions())
	if *pi {
		loads = append(loads, r.piChat(there))
	}

	for left := *kills; left > 0; left -= killsPerRound {
		r.round(loads, 1, min(left, killsPerRound), r.killEither)
		t.Logf("%d kills", r.kills.Load())
	}
	for slices.ContainsFunc(loads, func(l *load) bool { return l.interrupted == 0 }) || fillDisks && r.disks.fillCount.Load() == 0 { // A short run may need more kills to hit every load.
		r.round(loads, 1, 5, r.killEither)
	}
	r.assertNoLeaks(loads, 1+*kills/200)

	t.Logf("killed the core %d times, the remote worker %d, a holder %d and git %d", len(r.cores)-1, len(r.workers)-1, r.holderKills, r.gitKills)
	t.Logf("filled a disk %d times, which accounted for %d failures", r.disks.fillCount.Load(), r.disks.retriedFailures.Load())
	for _, l := range loads {
		t.Logf("%-34s %6d steps, %4d through a kill", l.name, l.steps, l.interrupted)
	}
	for _, l := range loads {
		t.Run(l.name, l.audit)
	}
	t.Run("no alert of a full disk is left", r.auditDiskAlerts)
	r.removeSessions()
	t.Run("the log", r.follower.audit)
	t.Run("nothing is left", r.auditLeftovers)
}

// round runs all the loads while it calls kill a number of times.
// After the kills, each load must finish its current step without an error, and have done at least minSteps steps.
func (r *installation) round(loads []*load, minSteps, kills int, kill func()) {
	r.t.Helper()
	ctx, giveUp := context.WithCancelCause(r.t.Context())
	defer giveUp(nil)
	users, ctx := errgroup.WithContext(ctx)
	var killsDone atomic.Bool
	for _, l := range loads {
		users.Go(func() error {
			goal := l.steps + minSteps
			for l.steps < goal || !killsDone.Load() {
				before := r.kills.Load()
				if err := l.step(ctx, l.steps+1); err != nil {
					return fmt.Errorf("%s, step %d: %w", l.name, l.steps+1, errors.Join(err, context.Cause(ctx)))
				}
				l.steps++
				if r.kills.Load() > before {
					l.interrupted++
				}
				time.Sleep(l.pace)
			}
			return nil
		})
	}
	stopFilling := r.fillAtRandom()
	defer stopFilling()
	for ; kills > 0 && ctx.Err() == nil; kills-- {
		kill()
	}
	stopFilling()
	killsDone.Store(true)
	r.awaitCore()
	watchdog := time.AfterFunc(3*harness.Timeout, func() { giveUp(errors.New("the load hangs, though the kills have stopped")) })
	defer watchdog.Stop()
	require.NoError(r.t, users.Wait())
}
