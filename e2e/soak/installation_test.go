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

// installation is a core with its built-in worker, and a remote worker.
// The loads run on other goroutines, so they may call only the methods that take a context.
type installation struct {
	*harness.Andon
	t        *testing.T
	random   *rand.Rand
	address  string
	remote   *harness.Worker
	follower *follower
	disks    disks

	cores, workers        []*harness.Process // every process so far
	kills                 atomic.Int64       // of the core and the remote worker
	holderKills, gitKills int
}

// placement selects the worker that runs a session.
type placement struct {
	name   string
	labels map[string]string
}

var remoteLabels = map[string]string{"place": "remote"}

// reposFolder holds the repos, so that they can share a disk.
const reposFolder = "repos"

func newInstallation(t *testing.T, fillDisks bool) *installation {
	t.Helper()
	r := &installation{Andon: harness.Install(t, harness.WithACPStandIn()), t: t, random: rand.New(rand.NewPCG(*seed, 0)), address: reservedAddress()}
	if *pi {
		harness.WithPi()(r.Andon)
	}
	if fillDisks {
		r.mountDisks()
	}
	r.Repo = r.initRepo("passing")
	t.Cleanup(r.logErrors)
	r.startCore()
	r.Await("the core to listen", func() bool { return r.CoreFile().PID != 0 })
	r.Connect()
	r.follower = newFollower(t, r.Andon)
	return r
}

// reservedAddress returns a free address whose port is below those that the kernel and sessions use,
// so that nothing takes it while the core is down.
func reservedAddress() string {
	for {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", 10000+rand.IntN(10000))); err == nil {
			defer listener.Close()
			return listener.Addr().String()
		}
	}
}

// newRandom returns a separate random number generator for one load.
func (r *installation) newRandom() *rand.Rand { return rand.New(rand.NewPCG(*seed, r.random.Uint64())) }

// randomDuration returns an exponentially distributed duration with this mean.
func randomDuration(random *rand.Rand, mean time.Duration) time.Duration {
	return time.Duration(random.ExpFloat64() * float64(mean))
}

func (r *installation) core() *harness.Process   { return r.cores[len(r.cores)-1] }
func (r *installation) worker() *harness.Process { return r.workers[len(r.workers)-1] }

func (r *installation) startCore() {
	r.cores = append(r.cores, r.Spawn(r.Command("serve", "--listen", r.address)))
}

func (r *installation) startWorker() {
	r.remote = r.StartWorker("remote", "--label", "place=remote")
	r.workers = append(r.workers, r.remote.Process())
}

func (r *installation) awaitCore() {
	r.t.Helper()
	r.Await("the core to be ready", func() bool {
		require.False(r.t, r.core().Exited(), "the core ended by itself: %s", r.core().Stderr())
		return r.CoreFile().PID == r.core().PID()
	})
}

// triggerEvents each start work that has many steps. Some kills wait for one of these events.
// Otherwise, on a slow machine, no kill would hit the later steps.
var triggerEvents = []string{"session.assigned", "removal.requested", "job.started", "land.requested", "land.started", "escalation.closed"}

func (r *installation) killEither() {
	switch n := r.random.IntN(100); {
	case n < 15:
		r.killWorker()
	case n < 30:
		r.killCore(randomDuration(r.random, *killInterval/10)) // The core may still be starting.
	case n < 55:
		r.follower.awaitNext(triggerEvents[r.random.IntN(len(triggerEvents))], 3**killInterval)
		r.killCore(randomDuration(r.random, *killInterval/4))
	default:
		r.awaitCore()
		r.killCore(randomDuration(r.random, *killInterval))
	}
}

func (r *installation) killCore(after time.Duration) {
	r.kill(r.core(), after)
	r.startCore()
}

func (r *installation) killWorker() {
	r.kill(r.worker(), randomDuration(r.random, *killInterval))
	r.workers = append(r.workers, r.remote.Spawn())
}

func (r *installation) kill(victim *harness.Process, after time.Duration) {
	r.t.Helper()
	time.Sleep(after)
	require.False(r.t, victim.Exited(), "it ended by itself: %s", victim.Stderr())
	victim.Signal(syscall.SIGKILL)
	victim.Wait()
	r.kills.Add(1)
}

func (r *installation) logErrors() {
	for name, processes := range map[string][]*harness.Process{"core": r.cores, "worker": r.workers} {
		for i, process := range processes {
			for line := range strings.Lines(process.Stderr()) {
				if strings.Contains(line, "ERROR") {
					r.t.Logf("%s %d: %s", name, i+1, line)
				}
			}
		}
	}
}

// open starts a session that lasts for the whole test. Call it before the kills begin.
func (r *installation) open(at placement, request api.NewSession) (*harness.Session, *tail) {
	r.t.Helper()
	request.Labels = at.labels
	s := r.Create(request)
	s.AwaitRunning()
	return s, r.follower.tail(s.ID)
}

func (r *installation) send(ctx context.Context, id, text string) (api.Message, error) {
	return retryCall(ctx, func(ctx context.Context) (api.Message, error) { return r.Client.SendMessage(ctx, id, text) })
}
