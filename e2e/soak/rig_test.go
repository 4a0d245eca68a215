package soak_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// rig is a core with its built-in worker, and a remote worker. Its loads call only the methods that take a context.
type rig struct {
	*harness.Andon
	t       *testing.T
	dice    *rand.Rand
	address string
	remote  *harness.Worker
	witness *witness
	disks   disks

	cores, workers        []*harness.Process // every life
	kills                 atomic.Int64       // of those two
	holderKills, gitKills int
}

// place is the worker that a session is for.
type place struct {
	name   string
	labels map[string]string
}

var remoteLabels = map[string]string{"place": "remote"}

// reposFolder holds the repos, so that they can share a disk.
const reposFolder = "repos"

func newRig(t *testing.T, fillDisks bool) *rig {
	t.Helper()
	r := &rig{Andon: harness.Install(t, harness.WithACPStandIn()), t: t, dice: rand.New(rand.NewPCG(*seed, 0)), address: quietAddress()}
	if *pi {
		harness.WithPi()(r.Andon)
	}
	if fillDisks {
		r.mountDisks()
	}
	r.Repo = r.initRepo("passing")
	t.Cleanup(r.logComplaints)
	r.startCore()
	r.Await("the core to listen", func() bool { return r.CoreFile().PID != 0 })
	r.Connect()
	r.witness = newWitness(t, r.Andon)
	return r
}

// quietAddress is below the ports that the system and sessions are given, so that nobody takes it while the core is down.
func quietAddress() string {
	for {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", 10000+rand.IntN(10000))); err == nil {
			defer listener.Close()
			return listener.Addr().String()
		}
	}
}

// newDice gives a load a generator of its own.
func (r *rig) newDice() *rand.Rand { return rand.New(rand.NewPCG(*seed, r.dice.Uint64())) }

func around(dice *rand.Rand, mean time.Duration) time.Duration {
	return time.Duration(dice.ExpFloat64() * float64(mean))
}

func (r *rig) core() *harness.Process   { return r.cores[len(r.cores)-1] }
func (r *rig) worker() *harness.Process { return r.workers[len(r.workers)-1] }

func (r *rig) startCore() {
	r.cores = append(r.cores, r.Spawn(r.Command("serve", "--listen", r.address)))
}

func (r *rig) startWorker() {
	r.remote = r.StartWorker("remote", "--label", "place=remote")
	r.workers = append(r.workers, r.remote.Process())
}

func (r *rig) awaitCore() {
	r.t.Helper()
	r.Await("the core to be ready", func() bool {
		require.False(r.t, r.core().Exited(), "the core ended by itself: %s", r.core().Stderr())
		return r.CoreFile().PID == r.core().PID()
	})
}

// beginnings are the events that work of many steps follows. Some kills wait
// for one, or on a slow machine the later steps would meet none.
var beginnings = []string{"session.assigned", "removal.requested", "job.started", "land.requested", "land.started", "escalation.closed"}

func (r *rig) killEither() {
	switch n := r.dice.IntN(100); {
	case n < 15:
		r.killWorker()
	case n < 30:
		r.killCore(around(r.dice, *life/10)) // perhaps as it starts
	case n < 55:
		r.witness.awaitNext(beginnings[r.dice.IntN(len(beginnings))], 3**life)
		r.killCore(around(r.dice, *life/4))
	default:
		r.awaitCore()
		r.killCore(around(r.dice, *life))
	}
}

func (r *rig) killCore(after time.Duration) {
	r.kill(r.core(), after)
	r.startCore()
}

func (r *rig) killWorker() {
	r.kill(r.worker(), around(r.dice, *life))
	r.workers = append(r.workers, r.remote.Spawn())
}

func (r *rig) kill(victim *harness.Process, after time.Duration) {
	r.t.Helper()
	time.Sleep(after)
	require.False(r.t, victim.Exited(), "it ended by itself: %s", victim.Stderr())
	victim.Signal(syscall.SIGKILL)
	victim.Wait()
	r.kills.Add(1)
}

func (r *rig) logComplaints() {
	for name, lives := range map[string][]*harness.Process{"core": r.cores, "worker": r.workers} {
		for i, life := range lives {
			for line := range strings.Lines(life.Stderr()) {
				if strings.Contains(line, "ERROR") {
					r.t.Logf("%s %d: %s", name, i+1, line)
				}
			}
		}
	}
}

// open starts a session that lasts, before the kills begin.
func (r *rig) open(at place, request api.NewSession) (*harness.Session, *tail) {
	r.t.Helper()
	request.Labels = at.labels
	s := r.Create(request)
	s.AwaitRunning()
	return s, r.witness.tail(s.ID)
}

func (r *rig) send(ctx context.Context, id, text string) (api.Message, error) {
	return persist(ctx, func(ctx context.Context) (api.Message, error) { return r.Client.SendMessage(ctx, id, text) })
}
