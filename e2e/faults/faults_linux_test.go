//go:build heavy

package faults

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// fault is one kind of failure. Its inject function returns once the cluster has had to react, and the fault is over.
type fault struct {
	name   string
	inject func(c *cluster, leader, worker *node)
}

var faults = []fault{
	{"kill the leader", func(c *cluster, leader, _ *node) {
		leader.kill()
		c.awaitTakeover(leader)
		c.start(leader)
	}},
	{"shut the leader down", func(c *cluster, leader, _ *node) {
		leader.Signal(syscall.SIGTERM)
		assert.Zero(c.t, leader.Wait().Code)
		c.start(leader)
	}},
	{"pause the leader", func(c *cluster, leader, _ *node) {
		leader.Signal(syscall.SIGSTOP)
		c.awaitTakeover(leader)
		leader.Signal(syscall.SIGCONT)
	}},
	{"cut the leader off", func(c *cluster, leader, _ *node) {
		leader.host.Disconnect()
		c.awaitTakeover(leader)
		leader.host.Reconnect()
	}},
	{"crash the database", func(c *cluster, _, _ *node) {
		require.NoError(c.t, c.database.Crash())
		c.assertNothingIsAcknowledged()
		c.databaseHost.Do(func() { require.NoError(c.t, c.database.Restart()) })
	}},
	{"cut the database off", func(c *cluster, _, _ *node) {
		c.databaseHost.Disconnect()
		c.assertNothingIsAcknowledged()
		c.databaseHost.Reconnect()
	}},
	{"kill a worker", func(c *cluster, _, worker *node) {
		worker.kill()
		c.workerKills.Add(1)
		c.start(worker)
	}},
	{"pause a worker", func(c *cluster, _, worker *node) {
		worker.Signal(syscall.SIGSTOP)
		c.awaitResident(worker, false)
		worker.Signal(syscall.SIGCONT)
	}},
	{"cut a worker off", func(c *cluster, _, worker *node) {
		worker.host.Disconnect()
		c.awaitResident(worker, false)
		worker.host.Reconnect()
	}},
	{"drop replies", func(c *cluster, leader, _ *node) {
		enough := leader.relay.Dropped.Load() + 10
		leader.relay.DropReplies(true)
		c.Await("replies to be lost", func() bool { return leader.relay.Dropped.Load() >= enough })
		leader.relay.DropReplies(false)
	}},
}

// A seed chooses the order of the faults, the workers that they hit, and the pace of the load. Set FAULT_SEED to change it.
func TestAFleetUnderFaultsLosesAndRepeatsNothing(t *testing.T) {
	seed := harness.Must(strconv.ParseUint(cmp.Or(os.Getenv("FAULT_SEED"), "1"), 10, 64))(t)
	c := startCluster(t)
	load := startLoad(c, seed)

	random := rand.New(rand.NewPCG(seed, 0))
	schedule := slices.Clone(faults)
	for _, quick := range faults {
		if strings.HasPrefix(quick.name, "kill") || strings.HasPrefix(quick.name, "drop") {
			schedule = append(schedule, quick, quick)
		}
	}
	random.Shuffle(len(schedule), func(i, j int) { schedule[i], schedule[j] = schedule[j], schedule[i] })
	for _, fault := range schedule {
		worker := c.workers[random.IntN(len(c.workers))]
		time.Sleep(time.Duration(500+random.IntN(1500)) * time.Millisecond)
		if load.ctx.Err() != nil {
			break
		}
		leader := c.awaitLeader(c.cores...)
		began := time.Now()
		fault.inject(c, leader, worker)
		t.Logf("seed %d, %s: %s (%s, %s), for %.1f s", seed, began.Format(time.TimeOnly), fault.name, leader.host.Name, worker.host.Name, time.Since(began).Seconds())
		load.awaitProgress()
	}
	log := load.finish()

	t.Logf("%d events, from %d complete sessions", len(log), len(load.sessions))
	load.assertOnceAndInOrder(log)
	load.assertNothingRanTwice(log)
	c.assertReplayEqualsTheStoredState()
}

// assertEachArrivedOnceAndInOrder checks the messages to a resident session. It also shows that the session's program survived every fault.
func (l *load) assertEachArrivedOnceAndInOrder(resident api.Snapshot) {
	want := []string{"start"}
	for _, message := range resident.Messages {
		require.Equal(l.t, api.MessageDelivered, message.State, "%+v", message)
		want = append(want, message.Text)
	}
	require.NoError(l.t, l.awaitNote(l.t.Context(), resident.Session.ID, want[len(want)-1]))
	assert.Equal(l.t, want, l.notesOf(resident.Session.ID))
}

func (l *load) assertOnceAndInOrder(log []api.Event) {
	require.GreaterOrEqual(l.t, len(l.followed), len(log))
	numbers := map[string][]string{}
	for i, event := range log {
		require.Equal(l.t, event, l.followed[i], "what the follower saw")
		require.True(l.t, i == 0 || event.Seq > log[i-1].Seq, "seq only rises")
		if message, ok := event.Payload.(api.MessageCreated); ok {
			numbers[event.SessionID] = append(numbers[event.SessionID], message.Text)
		}
	}
	for i, worker := range l.workers {
		var acknowledged []string
		for number := range l.sent[i].Load() {
			acknowledged = append(acknowledged, fmt.Sprint(number))
		}
		assert.Equal(l.t, acknowledged, numbers[worker.resident])
	}
}

// assertNothingRanTwice checks the event log, the notes that the sessions' programs wrote, and the commits in git.
func (l *load) assertNothingRanTwice(log []api.Event) {
	logged := map[string]int{}
	for _, event := range log {
		if audit, ok := event.Payload.(api.InputSent); ok && audit.Failed == "" {
			logged[event.SessionID+" typed"]++
		}
		logged[event.SessionID+" "+event.Type]++
		logged[event.Type]++
	}
	assert.Equal(l.t, len(l.sessions)+len(l.workers), logged["session.created"])
	assert.Len(l.t, harness.Must(os.ReadDir(l.Path("notes")))(l.t), len(l.sessions)+len(l.workers))

	landed := []string{"Start"}
	for _, record := range l.sessions {
		landed = append(landed, record.id)
		for _, once := range []string{
			"session.created", "session.assigned", "worktree.created", "session.launched", "message.created", "message.settled",
			"job.started", "job.finished", "land.requested", "land.succeeded", "session.ended",
		} {
			assert.Equal(l.t, 1, logged[record.id+" "+once], "%s of %s", once, record.id)
		}
		assert.NotZero(l.t, logged[record.id+" input.sent"], "the audit of %s's input", record.id)
		assert.True(l.t, record.mayRetry || logged[record.id+" typed"] <= 1, "the audit of %s's input is there twice", record.id)
		assert.Regexp(l.t, record.notes(), strings.Join(l.notesOf(record.id), " "), "%+v", record)
	}
	assert.ElementsMatch(l.t, landed, strings.Fields(l.Git(l.Path("origin"), "log", "--format=%s", "main")))
}

// notes returns a pattern for the notes that the session's program may have written.
// A step that was not confirmed may or may not have happened, but not twice.
func (l sessionRecord) notes() string {
	sent, typed, job := "( sent)?", "( typed)", "( job)?"
	if l.message == api.MessageDelivered {
		sent = "( sent)"
	}
	if l.mayRetry {
		typed += "{1,2}"
	}
	if l.job == api.JobExited {
		job = "( job)"
	}
	return "^start " + l.answer + sent + typed + job + "$"
}

func (c *cluster) assertNothingIsAcknowledged() {
	for _, core := range c.cores {
		c.Await(core.host.Name+" to stand by", func() bool { return api.HasCode(c.ready(core), api.CodeStandby) })
		assert.NoError(c.t, core.client.Health(c.Context()))
		harness.AssertRefused(c.t, harness.ErrorOf(core.client.CreateSession(c.Context(), api.NewSession{})), http.StatusServiceUnavailable, api.CodeStandby)
	}
}
