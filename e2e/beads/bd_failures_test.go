package beads

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func countBDCalls(a *harness.Andon, command string) int {
	return len(slices.DeleteFunc(a.Beads.Calls(), func(call string) bool { return !strings.HasPrefix(call, command) }))
}

func TestARepoWithoutBeadsSaysSo(t *testing.T) {
	a := harness.Start(t)
	_, err := a.Client.Beads(a.Context(), a.Repo, "")
	require.ErrorContains(t, err, "has no beads\nrun `bd init`")
	assert.Equal(t, err.Error(), a.Create(api.NewSession{Bead: "t-a"}).AwaitStatus(api.Ended).Error)

	s := a.Shell()
	s.Type("echo \"actor:$BEADS_ACTOR:\"\r")
	s.AwaitOutput("actor::")
}

func TestManualSessionsWorkOnWhileBDIsLockedOrSlow(t *testing.T) {
	a := harness.Start(t, harness.WithBeads())
	a.Beads.Add(harness.Bead{ID: "t-a"})
	unlock := a.Beads.Lock()
	assert.Contains(t, a.Create(api.NewSession{Bead: "t-a"}).AwaitStatus(api.Ended).Error, "is locked\nend whatever holds")
	unlock()

	resume := a.Beads.Stall()
	s := a.Shell()
	a.Await("a call to hang", func() bool { return countBDCalls(a, "export") > 0 })
	_, err := a.Client.Status(a.Context(), s.ID)
	require.NoError(t, err)
	s.Stop()
	_, err = a.Client.Remove(a.Context(), s.ID, api.RemoveOptions{})
	require.NoError(t, err)
	assert.Equal(t, 1, countBDCalls(a, "export"), "the first call still hangs")
	resume()
	assert.True(t, harness.BacklogOf(t, a)["t-a"].Ready)
}

func TestABeadIsClaimedAndClosedThroughKillsAndALockedBD(t *testing.T) {
	a := harness.Start(t, harness.WithBeads())
	a.Beads.Add(harness.Bead{ID: "t-a"})
	resume := a.Beads.Stall()
	s := a.Create(api.NewSession{Bead: "t-a", Command: []string{"touch", "work.txt"}})
	a.Await("the start to reach bd", func() bool { return countBDCalls(a, "show") > 0 })
	a.Kill()
	resume()
	a.Beads.Run("update", "t-a", "--claim", "--actor", "andon-"+s.ID) // Act as if the kill had come just after the claim.
	a.Restart()
	require.Equal(t, api.Exited, s.AwaitStatus(api.Ended).EndReason)
	awaitBeadActions(s, 1)

	unlock := a.Beads.Lock()
	shown := countBDCalls(a, "show")
	landBead(t, a, s)
	a.Await("the close to be tried", func() bool { return countBDCalls(a, "show") > shown })
	a.Kill()
	shown = countBDCalls(a, "show")
	a.Restart()
	a.Await("the close to be retried beyond the attempts of one call", func() bool { return countBDCalls(a, "show") > shown+12 })
	unlock()
	assert.Equal(t, []string{"claimed t-a", "closed t-a"}, awaitBeadActions(s, 2))
	assert.Empty(t, s.Events("escalation"))
}

func TestConcurrentRequestsShareOneReadOfALargeBacklog(t *testing.T) {
	a := harness.Start(t, harness.WithBeads())
	beads := make([]harness.Bead, 5000)
	for i := range beads {
		beads[i].ID = fmt.Sprintf("t-%d", i)
	}
	a.Beads.Add(beads...)
	var readers sync.WaitGroup
	for range 8 {
		readers.Go(func() {
			page, err := a.Client.BeadPage(a.Context(), a.Repo, "", "", 1)
			assert.NoError(t, err)
			assert.Equal(t, 5000, page.Total)
		})
	}
	readers.Wait()
	assert.Len(t, harness.BacklogOf(t, a), 5000)
	assert.Len(t, a.Beads.Calls(), 3, "the import, and one reading")
}

func TestASessionFindsTheBeadsOfTheLinkedWorktreeThatItStartedFrom(t *testing.T) {
	a := harness.Start(t, harness.WithBeads("--stealth"))
	a.Beads.Add(harness.Bead{ID: "t-a"})
	linked := a.Path("linked")
	a.Git(a.Repo, "worktree", "add", linked)
	require.NoError(t, os.Rename(a.Path("repo/.beads"), a.Path("linked/.beads")))

	s := a.Create(api.NewSession{Repo: linked, Bead: "t-a", Command: []string{"bd", "close", "t-a"}})
	assert.Equal(t, []string{"claimed t-a", "closed t-a"}, awaitBeadActions(s, 2))
}
