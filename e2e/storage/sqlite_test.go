package storage

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/storefile"
)

func TestProjectionsAreRebuiltFromTheLog(t *testing.T) {
	a := harness.Start(t)
	live := a.Puppet()
	removed := harness.RunSession(t, a, harness.Script("true"))
	harness.Must(a.Client.SendMessage(a.Context(), live.ID, "before"))(t)
	live.AwaitEvents("message.settled", 1)
	harness.Must(a.Client.Remove(a.Context(), removed.ID, api.RemoveOptions{}))(t)
	a.Create(api.NewSession{Base: "nope", Prompt: "never sent"}).AwaitStatus(api.Ended)
	a.Restart("--no-worker")
	snapshots := func() (all []api.Snapshot) {
		for _, s := range harness.Must(a.Client.Sessions(a.Context()))(t) {
			all = append(all, a.Session(s.ID).Snapshot())
		}
		return all
	}
	before := snapshots()
	require.Len(t, before, 2)

	a.Interrupt()
	storefile.Exec(t, a, "DROP TABLE sessions")
	a.Restart("--no-worker")

	assert.Equal(t, before, snapshots())
	a.Restart()
	harness.Must(a.Client.SendMessage(a.Context(), live.ID, "after"))(t)
	live.AwaitTyped("before\rafter\r")
}

func TestAStoreThatCannotBeReadIsRefusedUntouched(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	a.Create(api.NewSession{})
	a.Interrupt()
	storefile.Exec(t, a, "UPDATE meta SET value = '9999' WHERE key = 'format'")

	for cause, store := range map[string]string{"upgrade andon": a.ReadFile(storefile.Path(a)), "not a database": strings.Repeat("junk", 2000)} {
		a.WriteFile(storefile.Path(a), store)
		result := a.Run("serve")
		assert.NotZero(t, result.Code)
		assert.Contains(t, result.Stderr, cause)
		assert.Equal(t, store, a.ReadFile(storefile.Path(a)))
	}
}

func TestAKillWhileTheStoreIsFirstMadeIsHarmless(t *testing.T) {
	a := harness.Install(t, harness.WithServeArgs("--no-worker"))
	for i := range 8 {
		require.NoError(t, os.RemoveAll(a.Data))
		first := a.Spawn(a.Command("serve", "--no-worker"))
		for harness.ErrorOf(os.Stat(storefile.Path(a))) != nil {
			require.False(t, first.Exited(), first.Stderr())
		}
		time.Sleep(time.Duration(i) * time.Millisecond)
		first.Signal(os.Kill)
		first.Wait()

		a.Restart()
		assert.Len(t, a.Create(api.NewSession{}).Events("session.created"), 1)
		a.Kill()
	}
}

func TestASecondCoreOnOneDataFolderRefuses(t *testing.T) {
	a := harness.Start(t)
	first := a.CoreFile()
	require.NoError(t, os.Symlink(a.Data, a.Path("alias")))
	for _, data := range []string{a.Data, a.Path("alias")} {
		result := a.Run("serve", "--data", data)
		assert.NotZero(t, result.Code)
		assert.Contains(t, result.Stderr, "another core")
	}
	assert.Equal(t, first, a.CoreFile())
}

func TestAHeldWriteLockDelaysAppendsAndLosesNone(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	var sessions []*harness.Session
	for range 16 {
		sessions = append(sessions, a.Create(api.NewSession{}))
	}
	db := storefile.Open(t, a)
	ctx := a.Context()
	harness.Must(db.Exec("BEGIN IMMEDIATE"))(t)

	var writers sync.WaitGroup
	var answered atomic.Int64
	for _, s := range sessions {
		writers.Go(func() {
			for n := range 3 {
				assert.NoError(t, harness.ErrorOf(a.Client.SendMessage(ctx, s.ID, fmt.Sprint(n))))
				answered.Add(1)
			}
		})
	}
	assert.Never(t, func() bool { return answered.Load() > 0 }, 2*time.Second, 50*time.Millisecond, "an answer before the write")
	assert.Empty(t, sessions[0].MessageTexts(), "reads go on")
	harness.Must(db.Exec("ROLLBACK"))(t)
	writers.Wait()

	a.Kill()
	a.Restart()
	for _, s := range sessions {
		assert.Equal(t, []string{"0", "1", "2"}, s.MessageTexts())
	}
}
