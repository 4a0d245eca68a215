package e2e_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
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
)

// buildOtherRelease builds this source with another version number, as a stand-in for an older release.
func buildOtherRelease(t *testing.T, a *harness.Andon) string {
	t.Helper()
	path := a.Path("other-andon")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", path,
		"-ldflags=-s -w -X github.com/andon/andon/internal/cli.release=v0.0.1-other", "../cmd/andon")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return path
}

// renamingConn changes a word in the messages that are read from it, so that their receiver does not know the request.
type renamingConn struct {
	io.ReadWriteCloser
	word string
}

func (c renamingConn) Read(p []byte) (int, error) {
	n, err := c.ReadWriteCloser.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte(`"`+c.word+`"`), []byte(`"x`+c.word[1:]+`"`)))
	return n, err
}

// relayUnix forwards a listener's connections to a socket, until the listener is closed.
func relayUnix(listener net.Listener, socket string, wrap func(net.Conn) io.Reader) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer near.Close()
			far, err := net.Dial("unix", socket)
			if err != nil {
				return
			}
			go func() {
				defer far.Close()
				_, _ = io.Copy(far, wrap(near)) // The caller notices any failure.
			}()
			_, _ = io.Copy(near, far) // As above.
		}()
	}
}

// forgetRequest makes the process behind a socket a stand-in for an older one, which does not know a request.
func forgetRequest(t *testing.T, a *harness.Andon, socket, request string) {
	t.Helper()
	moved := a.Path("moved.sock")
	require.NoError(t, os.Link(socket, moved))
	listener := got(net.Listen("unix", a.Path("relay.sock")))(t)
	t.Cleanup(func() { listener.Close() })
	require.NoError(t, os.Rename(a.Path("relay.sock"), socket))
	go relayUnix(listener, moved, func(conn net.Conn) io.Reader { return renamingConn{conn, request} })
}

// proxyToCore returns the URL of a reverse proxy, which lets a worker stand in for one of another release.
func proxyToCore(t *testing.T, a *harness.Andon, changeRequest func(*http.Request), changeResponse func(*http.Response) error) string {
	t.Helper()
	core := got(url.Parse(a.URL))(t)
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
	a := harness.Start(t, withoutDocker)
	other := buildOtherRelease(t, a)
	s := a.Shell()
	s.Type("survivor=same\r")

	for _, command := range []string{"--no-open", "doctor"} {
		a.MustRun("shutdown")
		require.Zero(t, a.Spawn(a.Program(other, "--no-open")).Wait().Code)
		message := mustRunLine(t, a, "andon "+command)
		require.Contains(t, message, "version v0.0.1-other")
		require.Contains(t, message, "to switch, run")

		mustRunLine(t, a, withQuoted("{1}; {2}", message))

		assert.NotContains(t, mustRunLine(t, a, "andon "+command), "v0.0.1-other")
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
	alterStore(t, a, "UPDATE meta SET value = value + 1 WHERE key = 'format'")
	assertFails(t, a.Run("--no-open"), 1, "upgrade andon; the store is untouched")

	alterStore(t, a, "UPDATE meta SET value = value - 1 WHERE key = 'format'")
	a.Restart()

	a.MustRun("send", s.ID, "echo $((6*7))-arrived")
	s.AwaitOutput("42-arrived")
}

func TestAWorkerOfAnotherProtocolVersionRunsSessionsOnceItIsTheSameRelease(t *testing.T) {
	a := startCoreAlone(t)
	w := a.InstallWorker("box")
	w.Cores = []string{proxyToCore(t, a, func(r *http.Request) { r.Header.Set("Andon-Protocol", "0") }, nil)}
	assertFails(t, w.Spawn().Wait(), 1, "run the same release of andon on both")

	w.Cores = []string{a.URL}
	w.Restart()

	a.Shell()
}

func TestACallThatAWorkerLacksWorksOnceItIsTheSameRelease(t *testing.T) {
	a := startCoreAlone(t)
	w := a.InstallWorker("box")
	w.Cores = []string{proxyToCore(t, a, func(*http.Request) {}, func(r *http.Response) error {
		if conn, upgraded := r.Body.(io.ReadWriteCloser); upgraded {
			r.Body = renamingConn{conn, "Diff"}
		}
		return nil
	})}
	w.Restart()
	s := a.Shell()
	a.WriteFile(s.Path("work.txt"), "work\n")
	assertFails(t, a.Run("diff", s.ID), 1, "run the same release on the core and its workers")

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
			forgetRequest(t, a, filepath.Join(a.Data, "run", s.ID+".hold"), request)
			got(a.Client.SendMessage(a.Context(), s.ID, "echo refused"))(t)
			a.Await("the message to fail", func() bool { return len(harness.Payloads[api.MessageSettled](s)) > 0 })
			require.Contains(t, fmt.Sprint(harness.Payloads[api.MessageSettled](s)), "stop it and resume it")

			a.MustRun("stop", s.ID)
			a.MustRun("resume", s.ID)

			a.MustRun("send", s.ID, "echo $((6*7))-arrived")
			s.AwaitOutput("42-arrived")
		})
	}
}
