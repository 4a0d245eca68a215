package soak_test

import (
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func (r *installation) metric(name string) int {
	r.t.Helper()
	metrics := r.Do(r.Request(http.MethodGet, "/metrics", "")).Body
	found := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + ` (\d+)$`).FindStringSubmatch(metrics)
	require.NotNil(r.t, found, name)
	value, err := strconv.Atoi(found[1])
	require.NoError(r.t, err)
	return value
}

// resources counts what the core has open.
type resources struct{ goroutines, descriptors int }

// idleResources returns the median of several samples, because any one may include a checkpoint or a closing connection.
func (r *installation) idleResources() resources {
	r.worker().AwaitOutput("}\n") // Wait until the worker has registered.
	r.Client.Close()
	var goroutines, descriptors []int
	for range 9 {
		connections, ofTheStore := r.core().StoreHandles() // Each connection has a goroutine.
		goroutines = append(goroutines, r.metric("go_goroutines")-connections)
		descriptors = append(descriptors, r.metric("process_open_fds")-ofTheStore)
		time.Sleep(50 * time.Millisecond)
	}
	return resources{median(goroutines), median(descriptors)}
}

func median(values []int) int { return slices.Sorted(slices.Values(values))[len(values)/2] }

// leakTolerance is less than the number of steps and of kills in a round of assertNoLeaks, so that one leak in each is detected.
const leakTolerance = 3

// assertNoLeaks keeps one core running for more rounds, in which only the remote worker is killed.
// It checks that the core's resources do not grow.
func (r *installation) assertNoLeaks(loads []*load, rounds int) {
	r.round(loads, 1, 1, r.killWorker)
	before := r.idleResources()
	for range rounds {
		r.round(loads, leakTolerance+1, leakTolerance+1, r.killWorker)
	}
	flat := func(now resources) bool {
		return now.goroutines <= before.goroutines+leakTolerance && now.descriptors <= before.descriptors+leakTolerance
	}
	after := r.idleResources()
	for giveUp := time.Now().Add(harness.Timeout); !flat(after) && time.Now().Before(giveUp); {
		after = r.idleResources()
	}
	r.t.Logf("one core had %+v, and after %d more rounds %+v", before, rounds, after)
	assert.True(r.t, flat(after), "the core leaks")
}

func (r *installation) auditDiskAlerts(t *testing.T) {
	assert.EventuallyWithT(t, func(c *assert.CollectT) {
		sessions, err := r.Client.Sessions(t.Context())
		require.NoError(c, err)
		for _, s := range sessions {
			assert.False(c, slices.ContainsFunc(s.Waiting, func(w api.Waiting) bool { return w.Cause == api.CauseDiskFull }), s.ID)
		}
	}, harness.Timeout, 100*time.Millisecond)
}

func (r *installation) removeSessions() {
	sessions, err := r.Client.Sessions(r.Context())
	require.NoError(r.t, err)
	for _, s := range sessions {
		if s.Status != api.Ended {
			r.Session(s.ID).Stop()
			r.Session(s.ID).AwaitStatus(api.Ended)
		}
		_, err := r.remove(r.Context(), s.ID)
		require.NoError(r.t, err)
	}
}

func (r *installation) auditLeftovers(t *testing.T) {
	assert.EventuallyWithT(t, func(t *assert.CollectT) { assert.Empty(t, r.leftoverProcesses()) }, harness.Timeout, 100*time.Millisecond)
	assert.Zero(t, r.metric(`andon_tasks{state="queued"}`)+r.metric(`andon_tasks{state="leased"}`), "tasks")
	// A git that is killed as it begins to add a worktree leaves a folder with no gitdir file.
	// Andon can't tell that such a folder is its own, so the patterns allow it.
	for _, pattern := range []string{"*/sessions/*", "*/run/*", "*/worktrees/*/*", "*/*/.git/worktrees/*/gitdir", "*/*/.git/refs/andon/taken/*/*", "tmp/andon*"} {
		left, err := filepath.Glob(r.Path(pattern))
		require.NoError(t, err)
		assert.Empty(t, left)
	}
}
