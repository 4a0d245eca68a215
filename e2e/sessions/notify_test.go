package sessions

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/storefile"
	"github.com/andon/andon/internal/plugins/notify"
)

func TestNotifyRunsOnceForEachEscalationAndEachFinish(t *testing.T) {
	a := harness.Start(t, harness.WithConfig(harness.SaveNotices))
	const question = `$(touch hacked) '; touch hacked; '`

	s, id := harness.StartAsking(a, question)
	harness.AwaitNotices(t, a, question)
	s.Stop()
	harness.RunTitledScript(a, "reports", "andon report done")
	harness.RunTitledScript(a, "fails", "exit 3")
	harness.RunTitledScript(a, "exits", "true")

	notices, messages := harness.AwaitNotices(t, a, "exits: Finished")
	assert.Equal(t, []string{"sh in repo: " + question, "reports: Finished", "fails: Exited with 3", "exits: Finished"}, messages)
	assert.Equal(t, []string{"escalation", id, a.URL + "/sessions?session=" + s.ID}, []string{notices[0].Reason, notices[0].Escalation.ID, notices[0].URL})
	assert.Equal(t, "finished", notices[1].Reason)
	assert.NoFileExists(t, a.Home+"/hacked")
}

func TestNotifyReplaysNoHistoryAndMissesNothingOverARestart(t *testing.T) {
	a := harness.Start(t)
	harness.StartAsking(a, "from before it was on")
	a.Interrupt()
	storefile.Exec(t, a, "DELETE FROM settings WHERE name = 'notify default'")
	a.Restart()

	a.WriteFile(a.Config, harness.SaveNotices)
	s := harness.CreateScript(a, `andon ask 'after the edit' & until [ -e go ]; do sleep 0.02; done; andon report done; echo > reported; cat`)
	harness.AwaitNotices(t, a, "after the edit")
	dir := s.Path(".")
	a.Kill()
	a.WriteFile(dir+"/go", "")
	harness.AwaitLine(a, dir+"/reported")
	a.Restart()

	_, messages := harness.AwaitNotices(t, a, "Finished")
	assert.Equal(t, []string{"sh in repo: after the edit", "sh in repo: Finished"}, messages)
}

func TestAHangingNotifyCommandBlocksNeitherSessionsNorAShutdown(t *testing.T) {
	a := harness.Start(t, harness.WithConfig("notify = 'sleep 600 & echo $! > pid; wait'\n"))
	s, id := harness.StartAsking(a, "Anyone?")
	harness.AwaitLine(a, a.Home+"/pid")

	a.MustRun("answer", id, "yes")
	s.AwaitOutput("[0 yes]")
	a.Interrupt()

	awaitEndOf(t, a, a.Home+"/pid")
}

type damagedCursorStore struct{}

func (damagedCursorStore) Load(context.Context) (string, error) { return "damaged", nil }
func (damagedCursorStore) Save(context.Context, string) error   { return nil }

// This test runs the plugin in its own process, so that it can give the plugin a short time limit and an old cursor.
func TestNotifyEndsACommandAtItsLimitAndSkipsWhatWasAnsweredMeanwhile(t *testing.T) {
	a := harness.Start(t)
	s, _ := harness.StartAsking(a, "before the cursor")
	head := s.Snapshot().Cursor
	harness.StartAsking(a, "hangs")
	_, id := harness.StartAsking(a, "answered")
	a.MustRun("deny", id)
	harness.StartAsking(a, "still open")
	plugin := notify.Plugin{Core: a.Client, Cursor: damagedCursorStore{}, Timeout: 2 * time.Second, Command: func() (string, error) {
		return "cd " + a.Home + " && cat >> notices && if [ ! -e pid ]; then sleep 600 & echo $! > pid; wait; fi", nil
	}}

	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(a.Context())
	defer stop()
	running.Go(func() { plugin.Run(ctx, head) })

	_, messages := harness.AwaitNotices(t, a, "still open")
	assert.Equal(t, []string{"sh in repo: hangs", "sh in repo: still open"}, messages)
	awaitEndOf(t, a, a.Home+"/pid")
}

func awaitEndOf(t *testing.T, a *harness.Andon, pidFile string) {
	t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(harness.AwaitLine(a, pidFile)))
	require.NoError(t, err)
	a.Await("its child to end", func() bool { return syscall.Kill(pid, 0) != nil })
}
