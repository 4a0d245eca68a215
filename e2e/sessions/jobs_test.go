package sessions

import (
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestAJobRunsInTheWorktreeWithTheSessionsEnvironment(t *testing.T) {
	a := harness.Start(t)
	s := a.Create(api.NewSession{Env: map[string]string{"FLAVOUR": "mint"}})
	s.AwaitRunning()
	route := "/sessions/" + s.ID + "/commands"
	run := func(command string) api.Job {
		response := a.Do(a.Request(http.MethodPost, route, `{"command": `+command+`}`))
		require.Equal(t, http.StatusAccepted, response.Status, response.Body)
		return harness.AwaitJob(t, a, harness.Decode[api.Job](t, response.Body))
	}

	script := run(`"pwd; echo $FLAVOUR $ANDON_SESSION >&2; cat; exit 3"`)
	assert.Equal(t, s.Path(".")+"\nmint "+s.ID+"\n", script.Output)
	assert.Equal(t, api.JobExited, script.State)
	assert.Equal(t, new(3), script.ExitCode)
	assert.Equal(t, "$FLAVOUR; a  b\n", run(`["echo", "$FLAVOUR;", "a  b"]`).Output)
	missing := run(`["no-such-program"]`)
	assert.Equal(t, api.JobFailed, missing.State)
	assert.Contains(t, missing.Error, "no-such-program")

	for _, command := range []string{`[]`, `[""]`, `7`, `["a\u0000"]`} {
		assert.Equal(t, http.StatusUnprocessableEntity, a.Do(a.Request(http.MethodPost, route, `{"command": `+command+`}`)).Status, command)
	}
	assert.Equal(t, http.StatusNotFound, a.Do(a.Request(http.MethodGet, route+"/nosuch", "")).Status)
	assert.True(t, s.Get().Status.Running())
}

func TestExecReturnsAllOutputAndTheExitCodeEvenInAnEndedSession(t *testing.T) {
	a := harness.Start(t)
	s := harness.CreateScript(a, "true")
	s.AwaitStatus(api.Ended)
	var want strings.Builder
	for n := 1; n <= 300_000; n++ {
		fmt.Fprintf(&want, "€%d\n", n)
	}

	result := a.Run("exec", s.ID, "seq 300000 | sed 's/^/€/'; exit 42")

	assert.Equal(t, 42, result.Code)
	assert.Zero(t, strings.Compare(want.String(), result.Stdout), "got %d bytes of %d", len(result.Stdout), want.Len())
	assert.Equal(t, "a  *", a.MustRun("exec", s.ID, "--", "echo", "a  *"))
	assert.Equal(t, 128+int(syscall.SIGKILL), a.Run("exec", s.ID, "kill -9 $$").Code)
	harness.AssertFails(t, a.Run("exec", s.ID, "--", "no-such-program"), 1, "no-such-program")
	assert.Equal(t, api.Ended, s.Get().Status)
}

func TestAJobRunsOnceThroughAKilledCoreAndExecMissesNothing(t *testing.T) {
	a := harness.Start(t)
	s := a.Shell()
	dir := s.Path(".")
	exec := a.Spawn(a.Command("exec", s.ID, `echo run >> runs; echo before
		until [ -e down ]; do sleep 0.02; done; echo during; echo > printed
		until [ -e up ]; do sleep 0.02; done; echo after; exit 5`))
	exec.AwaitOutput("before")

	a.Kill()
	a.WriteFile(dir+"/down", "")
	harness.AwaitLine(a, dir+"/printed")
	a.Restart()
	exec.AwaitOutput("during")
	a.WriteFile(dir+"/up", "")

	result := exec.Wait()
	assert.Equal(t, "before\nduring\nafter\n", result.Stdout)
	assert.Equal(t, 5, result.Code)
	assert.Equal(t, "run\n", a.ReadFile(dir+"/runs"))
	assert.Len(t, s.Events("job"), 2)
}

func TestStoppingASessionEndsItsJobs(t *testing.T) {
	a := harness.Start(t)
	s := a.Shell()
	exec := a.Spawn(a.Command("exec", s.ID, `sleep 600 & echo $! > pid; wait`))
	pid, err := strconv.Atoi(strings.TrimSpace(harness.AwaitLine(a, s.Path("pid"))))
	require.NoError(t, err)

	s.Stop()

	assert.NotZero(t, exec.Wait().Code)
	assert.ErrorIs(t, syscall.Kill(pid, 0), syscall.ESRCH)
	assert.Equal(t, api.JobFailed, harness.Payloads[api.JobFinished](s)[0].State)
	_, err = os.Stat(s.Path("pid"))
	assert.NoError(t, err, "what the job wrote stays")
}
