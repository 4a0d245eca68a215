package fleet

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

func TestASessionOnARemoteWorkerIsUsedThroughTheCore(t *testing.T) {
	a := harness.StartWithoutWorker(t)
	w := a.InstallWorker("box")
	standby := harness.NewProxy(t, a.URL)
	leader := harness.NewProxy(t, a.URL)
	standby.Cut()
	w.Cores = []string{standby.URL, leader.URL}
	w.Restart()
	s := a.Shell()
	assert.Equal(t, w.ID, s.Get().Worker)
	assert.True(t, strings.HasPrefix(s.Path(""), w.Data))

	viewer := s.Watch()
	require.NoError(t, a.Client.Resize(a.Context(), s.ID, api.Size{Cols: 91, Rows: 23}))
	s.Type("stty size; env > env.txt\r")
	viewer.AwaitText("23 91")
	big := strings.Repeat("line\n", 100_000)
	require.NoError(t, a.Client.WriteFile(a.Context(), s.ID, "big.txt", []byte(big)))
	assert.Equal(t, big, string(harness.Must(a.Client.ReadFile(a.Context(), s.ID, "big.txt"))(t)))
	harness.AssertRefused(t, harness.ErrorOf(a.Client.ReadFile(a.Context(), s.ID, "nothing")), http.StatusNotFound, "unknown_file")
	assert.Equal(t, "out", a.MustRun("exec", s.ID, "--", "echo", "out"))
	assert.Contains(t, a.MustRun("diff", s.ID), "big.txt")

	s.Type("exit 3\r")
	last, err := viewer.AwaitEnd()
	require.NoError(t, err)
	assert.Equal(t, api.Exit{Code: new(3)}, last)
	env := a.ReadFile(s.Path("env.txt"))
	assert.Contains(t, env, "ANDON_URL="+leader.URL+"\n")
	assert.NotContains(t, env, w.Token)
	assert.Equal(t, a.Repo, harness.Must(a.Client.Repo(a.Context(), a.Repo))(t).Root)
}

func TestADisconnectedWorkerKeepsItsAgentRunningAndDeliversEverythingOnce(t *testing.T) {
	a := harness.StartWithoutWorker(t, harness.WithPi())
	w := a.InstallWorker("box")
	proxy := harness.NewProxy(t, a.URL)
	w.Cores = []string{proxy.URL}
	w.Restart()
	c := chat.OpenPi(t, a, api.Settings{Approvals: api.AutoApprove})
	c.Send("first", model.Reply{Text: []string{"before "}, Hold: true, Rest: []string{"and after"}})
	c.WatchDeltas()(api.DeltaMessage, "before ")

	proxy.Cut()
	a.Model.Release()
	c.AwaitStatus(api.Unreachable)
	assert.False(t, w.Get().Online)
	harness.AssertRefused(t, harness.ErrorOf(a.Client.Status(a.Context(), c.ID)), http.StatusServiceUnavailable, "worker_unreachable")
	a.Kill()
	a.Restart()
	c.Send("second", model.Reply{Text: []string{"done"}})
	proxy.Restore()

	c.AwaitTurn(api.OutcomeCompleted)
	c.AwaitTurn(api.OutcomeCompleted)
	assert.ElementsMatch(t, []string{"first", "before and after", "second", "done"}, c.MessageTexts())
	assert.Len(t, a.Model.Requests(), 2)
	assert.Len(t, c.Events("session.launched"), 1)
}

func TestEveryTaskRunsExactlyOnceWhenTheCoresResponsesAreLost(t *testing.T) {
	a := harness.StartWithoutWorker(t)
	w := a.InstallWorker("box")
	proxy := harness.NewProxy(t, a.URL)
	w.Cores = []string{proxy.URL}
	w.Restart()
	// The session runs outside git. Otherwise a report of its changes could be queued ahead of the job's end.
	s := harness.StartSession(a, harness.InPlace(api.NewSession{Repo: a.Home}))
	runs := a.Path("runs")
	gate := a.Path("gate")
	job := func(name string) {
		script := fmt.Sprintf(`echo %s >> "$0"; until [ -e "$1" ]; do sleep 0.02; done`, name)
		harness.Must(a.Client.StartJob(a.Context(), s.ID, api.NewJob{Command: api.Command{"sh", "-c", script, runs, gate}}))(t)
	}
	a.WriteFile(runs, "")
	job("first")
	a.Await("the job to start", func() bool { return a.ReadFile(runs) != "" })

	proxy.DropResponses()
	job("second")
	a.WriteFile(gate, "")
	a.Await("a report whose answer is lost", func() bool { return len(s.Events("job.finished")) > 0 || !w.Get().Online })
	proxy.Restore()

	s.AwaitEvents("job.finished", 2)
	assert.Equal(t, api.Stopped, s.Stop().EndReason)
	assert.Equal(t, "first\nsecond\n", a.ReadFile(runs))
	assert.Len(t, s.Events("job.finished"), 2)
}

func TestAWorkerKeepsItsIDAndAStaleProcessIsFenced(t *testing.T) {
	a := harness.StartWithoutWorker(t)
	w := a.StartWorker("box")
	id := w.ID
	s := a.Puppet()

	second := w.Spawn().Wait()
	assert.Equal(t, 1, second.Code)
	assert.Contains(t, second.Stderr, "already using the data folder")
	w.Token = a.NewToken("rotated", api.WorkerRole, "").Token
	w.Restart()
	assert.Equal(t, id, w.ID)
	s.Type("a")
	s.AwaitTyped("a")
	s.Stop()

	w.Pause()
	duplicate := a.InstallWorker("twin")
	a.WriteFile(filepath.Join(duplicate.Data, "worker.key"), a.ReadFile(filepath.Join(w.Data, "worker.key")))
	duplicate.Restart()
	assert.Equal(t, id, duplicate.ID)
	w.Resume()
	stale := w.Process().Wait()
	assert.Equal(t, 1, stale.Code)
	assert.Contains(t, stale.Stderr, "a newer process has registered as worker "+id)
	assert.True(t, strings.HasPrefix(a.Puppet().Path(""), duplicate.Data))
}

func TestAWorkerThatTheCoreRefusesExitsSayingWhy(t *testing.T) {
	a := harness.StartWithoutWorker(t)
	token := a.NewToken("fleet", api.WorkerRole, "")
	w := a.InstallWorker("box")
	w.Token = token.Token
	w.Restart()

	request := a.As(token.Token).Request("GET", "/workers/link", "")
	request.Header.Set("Andon-Protocol", "0")
	problem := a.Do(request).Problem()
	assert.Equal(t, "protocol_mismatch", problem.Code)
	assert.Contains(t, problem.Detail, `version "0"`)

	a.MustRun("token", "revoke", "fleet")
	revoked := w.Process().Wait()
	assert.Equal(t, 1, revoked.Code)
	assert.Contains(t, revoked.Stderr, "revoked")
	w.AwaitOnline(false)

	w.Token = a.NewToken("looker", api.ViewerRole, "").Token
	assert.Contains(t, w.Spawn().Wait().Stderr, "can't work for the core")
}

func TestAWorkerRunsOnlyItsOwnTenantsSessions(t *testing.T) {
	a := harness.StartWithoutWorker(t)
	theirs := a.As(a.NewToken("acme", api.OperatorRole, "acme").Token)
	w := theirs.StartWorker("box")
	ours := a.Create(api.NewSession{})
	s := theirs.Create(api.NewSession{Repo: a.Repo})

	assert.Equal(t, w.ID, s.AwaitRunning().Worker)
	ours.Await("wait", func(now api.Session) bool { return now.QueueReason == "no worker has registered" })
	assert.Empty(t, harness.Must(a.Client.Workers(a.Context()))(t))
	harness.AssertRefused(t, harness.ErrorOf(a.Client.Drain(a.Context(), w.ID, true)), http.StatusNotFound, "unknown_worker")
	harness.AssertRefused(t, harness.ErrorOf(a.Client.Repo(a.Context(), a.Repo)), http.StatusServiceUnavailable, "worker_unreachable")
	s.Type("\r")
	harness.AssertRefused(t, a.Client.Input(a.Context(), s.ID, api.Input{Keys: "a"}), http.StatusNotFound, "unknown_session")
}

func TestTheCommandLineShowsWhyASessionWaitsAndDrainsAWorker(t *testing.T) {
	a := harness.Start(t)
	creating := a.Spawn(a.Command("new", "--label", "gpu=yes"))
	const reason = "no worker has the labels gpu=yes"
	creating.AwaitOutput(reason)
	first := a.Session(strings.TrimSpace(creating.Stdout()))
	assert.Contains(t, a.MustRun("ls"), reason)
	assert.Contains(t, a.MustRun("show", first.ID), reason)

	w := a.StartWorker("box", "--label", "gpu=yes", "--capacity", "1")
	require.Zero(t, creating.Wait().Code)
	assert.Regexp(t, w.ID+` +box +online +1/1 +gpu=yes`, a.MustRun("workers"))
	second := a.Create(api.NewSession{Labels: map[string]string{"gpu": "yes"}})
	waitsFor := func(word string) {
		second.Await("wait as the worker is "+word, func(now api.Session) bool { return strings.Contains(now.QueueReason, word) })
	}
	waitsFor("full")

	draining := a.Spawn(a.Command("workers", "drain", "box", "--wait"))
	waitsFor("draining")
	first.Type("exit\r")
	assert.Contains(t, draining.Wait().Stdout, "drained")
	assert.Equal(t, api.Queued, second.Get().Status)
	a.MustRun("workers", "undrain", w.ID)
	assert.Equal(t, w.ID, second.AwaitRunning().Worker)
}

func TestAWorkerTrustsAPrivateCAOnlyWhenToldTo(t *testing.T) {
	a := harness.StartWithoutWorker(t)
	w := a.InstallWorker("box")
	w.Token = a.NewToken("fleet", api.WorkerRole, "").Token
	cert, key := harness.WriteCertificate(a, "127.0.0.1")
	a.Interrupt()
	core := a.Spawn(a.Command("serve", "--no-worker", "--json", "--tls-cert", cert, "--tls-key", key))
	core.AwaitOutput("}\n")
	w.Cores = []string{harness.Decode[struct{ URL string }](t, core.Stdout()).URL}

	assert.Contains(t, w.Spawn().Wait().Stderr, "--ca")
	w.Flags = []string{"--ca", cert}
	w.Restart()
	id := a.MustRun("new", "--no-worktree", "--", "sh", "-c", `andon ls -q > seen`)
	a.MustRun("wait", id)
	assert.Equal(t, id+"\n", string(harness.Must(os.ReadFile(a.Path("repo/seen")))(t)))
}
