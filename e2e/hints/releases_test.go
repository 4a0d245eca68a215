package hints

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/storefile"
)

// buildOtherRelease builds this source with another version number, as a stand-in for an older release.
func buildOtherRelease(t *testing.T, a *harness.Andon) string {
	t.Helper()
	path := a.Path("other-andon")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", path,
		"-ldflags=-s -w -X github.com/andon/andon/internal/cli.release=v0.0.1-other", harness.SourcePath(t, "cmd/andon"))
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return path
}

// proxyToCore returns the URL of a reverse proxy, which lets a worker stand in for one of another release.
func proxyToCore(t *testing.T, a *harness.Andon, changeRequest func(*http.Request), changeResponse func(*http.Response) error) string {
	t.Helper()
	core := harness.Must(url.Parse(a.URL))(t)
	server := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(core)
			changeRequest(r.Out)
		},
		ModifyResponse: changeResponse,
	})
	t.Cleanup(server.Close)
	return server.URL
}

func TestSwitchingTheCoresVersionAsAdvisedKeepsItsSessions(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker)
	other := buildOtherRelease(t, a)
	s := a.Shell()
	s.Type("survivor=same\r")

	for _, command := range []string{"--no-open", "doctor"} {
		a.MustRun("shutdown")
		require.Zero(t, a.Spawn(a.Program(other, "--no-open")).Wait().Code)
		message := harness.MustRunLine(t, a, "andon "+command)
		require.Contains(t, message, "version v0.0.1-other")
		require.Contains(t, message, "to switch, run")

		harness.MustRunLine(t, a, harness.WithQuoted("{1}; {2}", message))

		assert.NotContains(t, harness.MustRunLine(t, a, "andon "+command), "v0.0.1-other")
	}
	a.Connect()
	s.AwaitRunning()
	a.MustRun("send", s.ID, "echo $survivor-shell")
	s.AwaitOutput("same-shell")
}

// Raising the store's format stands in for a newer release, and lowering it again for the upgrade.
func TestAStoreOfANewerReleaseHasItsSessionsAfterTheUpgrade(t *testing.T) {
	a := harness.Start(t)
	s := a.Shell()
	a.Interrupt()
	storefile.Exec(t, a, "UPDATE meta SET value = value + 1 WHERE key = 'format'")
	harness.AssertFails(t, a.Run("--no-open"), 1, "upgrade andon; the store is untouched")

	storefile.Exec(t, a, "UPDATE meta SET value = value - 1 WHERE key = 'format'")
	a.Restart()

	a.MustRun("send", s.ID, "echo $((6*7))-arrived")
	s.AwaitOutput("42-arrived")
}

func TestAWorkerOfAnotherProtocolVersionRunsSessionsOnceItIsTheSameRelease(t *testing.T) {
	a := harness.StartWithoutWorker(t)
	w := a.InstallWorker("box")
	w.Cores = []string{proxyToCore(t, a, func(r *http.Request) { r.Header.Set("Andon-Protocol", "0") }, nil)}
	harness.AssertFails(t, w.Spawn().Wait(), 1, "run the same release of andon on both")

	w.Cores = []string{a.URL}
	w.Restart()

	a.Shell()
}

func TestACallThatAWorkerLacksWorksOnceItIsTheSameRelease(t *testing.T) {
	a := harness.StartWithoutWorker(t)
	w := a.InstallWorker("box")
	w.Cores = []string{proxyToCore(t, a, func(*http.Request) {}, func(r *http.Response) error {
		if conn, upgraded := r.Body.(io.ReadWriteCloser); upgraded {
			r.Body = harness.RenamingConn{ReadWriteCloser: conn, Word: "Diff"}
		}
		return nil
	})}
	w.Restart()
	s := a.Shell()
	a.WriteFile(s.Path("work.txt"), "work\n")
	harness.AssertFails(t, a.Run("diff", s.ID), 1, "run the same release on the core and its workers")

	w.Cores = []string{a.URL}
	w.Restart()

	assert.Contains(t, a.MustRun("diff", s.ID), "+work")
}

func TestASessionOfAnOlderReleaseTakesAMessageOnceItIsStoppedAndResumed(t *testing.T) {
	t.Parallel()
	// The holder refuses the first of these, and its controller the second.
	for _, request := range []string{"instruct", "deliver"} {
		t.Run(request, func(t *testing.T) {
			a := harness.Start(t)
			s := a.Shell()
			harness.ForgetRequest(t, a, filepath.Join(a.Data, "run", s.ID+".hold"), request)
			harness.Must(a.Client.SendMessage(a.Context(), s.ID, "echo refused"))(t)
			a.Await("the message to fail", func() bool { return len(harness.Payloads[api.MessageSettled](s)) > 0 })
			require.Contains(t, fmt.Sprint(harness.Payloads[api.MessageSettled](s)), "stop it and resume it")

			a.MustRun("stop", s.ID)
			a.MustRun("resume", s.ID)

			a.MustRun("send", s.ID, "echo $((6*7))-arrived")
			s.AwaitOutput("42-arrived")
		})
	}
}
