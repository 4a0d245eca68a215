//go:build heavy

package sandboxes

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/rig"
)

// engineSocket forwards to the Docker rig. A test stops and starts it instead of the engine, which all tests share.
type engineSocket struct {
	t    *testing.T
	path string

	mu       sync.Mutex
	listener net.Listener
	conns    []net.Conn
}

// withEngineSocket configures an installation to use a Docker socket that does not exist yet, and puts the docker command on its PATH.
func withEngineSocket(a *sandboxed, settings ...string) *engineSocket {
	a.t.Helper()
	r := rig.Docker(a.t)
	e := &engineSocket{t: a.t, path: a.Path("my engine.sock")}
	a.WriteFile(a.Config, strings.Replace(a.config(settings...), r.State("docker.sock"), e.path, 1))
	a.Env = append(a.Env, "PATH="+filepath.Dir(r.Argv()[0])+":"+os.Getenv("PATH"))
	harness.WithoutDocker(a.Andon)
	a.t.Cleanup(e.stop)
	return e
}

// hang accepts connections and never answers.
func (e *engineSocket) hang() net.Listener {
	e.t.Helper()
	e.stop()
	require.NoError(e.t, os.RemoveAll(e.path))
	listener := harness.Must(net.ListenUnix("unix", &net.UnixAddr{Name: e.path}))(e.t)
	listener.SetUnlinkOnClose(false)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.listener = listener
	return listener
}

func (e *engineSocket) start() {
	e.t.Helper()
	go harness.RelayUnix(e.hang(), rig.Docker(e.t).State("docker.sock"), func(conn net.Conn) io.Reader {
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.listener == nil {
			conn.Close()
		}
		e.conns = append(e.conns, conn)
		return conn
	})
}

// stop leaves the socket's file, as an engine that crashed does.
func (e *engineSocket) stop() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.listener != nil {
		e.listener.Close()
	}
	for _, conn := range e.conns {
		conn.Close()
	}
	e.listener = nil
	e.conns = nil
}

func startInDocker(t *testing.T, settings ...string) *sandboxed {
	t.Helper()
	a := installSandboxed(t, "docker")
	a.WriteFile(a.Config, a.config(settings...))
	a.Restart()
	return a
}

// refusedStart requires that a session ends with an error that has this hint.
func (a *sandboxed) refusedStart(request api.NewSession, hint string) *harness.Session {
	a.t.Helper()
	s := a.start(request)
	require.Contains(a.t, s.AwaitStatus(api.Ended).Error, hint)
	return s
}

func (a *sandboxed) resume(s *harness.Session) {
	a.t.Helper()
	harness.Must(a.Client.Resume(a.Context(), s.ID))(a.t)
	a.awaitBoot(s, func(now api.Session) bool { return now.Status.Running() })
}

// requireWorksInside checks that a job runs in the sandbox. Then it stops the session, and waits until the sandbox is removed.
func (a *sandboxed) requireWorksInside(s *harness.Session) {
	a.t.Helper()
	s.AwaitRunning()
	assert.Equal(a.t, "hello", a.runInside(s, "cat /andon/work/README.md"))
	s.Stop()
	a.awaitNoSandbox(s)
}

func TestAnImageIsUsedOnceASandboxIsChosenAsAdvised(t *testing.T) {
	a := startInDocker(t)
	flags := " --image " + rig.Git + " --offline"
	message := harness.SpawnLine(a.Andon, "andon new"+flags).Wait().Stdout
	require.Contains(t, message, "choose a sandbox")

	id := harness.MustRunLine(t, a.Andon, harness.WithQuoted("{1}"+flags+" 2>&3", message))

	a.requireWorksInside(a.Session(id))
}

func TestAProgramRunsInASandboxOnceTheImageHasIt(t *testing.T) {
	a := startInDocker(t)
	request := api.NewSession{Command: api.Command{"bash"}, Image: rig.Busybox}
	a.refusedStart(request, "choose an image that has it")

	request.Image = rig.Git

	a.requireWorksInside(a.start(request))
}

func TestAScriptOfTheWorktreeRunsInASandboxOnceItsModeIsFixed(t *testing.T) {
	a := startInDocker(t)
	a.WriteFile(a.Path("repo/tool"), "#!/bin/sh\nexec cat\n")
	a.Commit(a.Repo, "Add a tool")
	s := a.refusedStart(api.NewSession{Command: api.Command{"./tool"}}, "check its path and its mode")
	a.awaitNoSandbox(s)

	require.NoError(t, os.Chmod(s.Path("tool"), 0o755))
	a.resume(s)

	a.requireWorksInside(s)
}

func TestAMissingDockerRuntimeCanBeUsedOnceEitherHintIsFollowed(t *testing.T) {
	t.Parallel()
	for name, follow := range map[string]func(*sandboxed, *engineSocket){
		"start one": func(_ *sandboxed, e *engineSocket) { e.start() },
		"set host":  func(a *sandboxed, _ *engineSocket) { a.WriteFile(a.Config, a.config()) },
	} {
		t.Run(name, func(t *testing.T) {
			a := installSandboxed(t, "docker")
			engine := withEngineSocket(a)
			a.Restart()
			harness.AssertFails(t, a.Run("new", "--runtime", "docker"), 1, "start one, or set host under [runtimes.docker]")

			follow(a, engine)

			var result harness.Result
			a.Await("the worker's next heartbeat to offer docker", func() bool {
				result = a.Run("new", "--runtime", "docker")
				return result.Code == 0
			})
			a.requireWorksInside(a.Session(strings.TrimSpace(result.Stdout)))
		})
	}
}

func TestASessionResumesOnceTheDockerCommandInItsHintWorks(t *testing.T) {
	a := installSandboxed(t, "docker")
	engine := withEngineSocket(a)
	engine.hang()
	engine.stop()
	a.Restart()
	s := a.refusedStart(api.NewSession{}, "does not answer")
	command := harness.WithQuoted("{1}", s.Get().Error)
	require.NotZero(t, harness.SpawnLine(a.Andon, command).Wait().Code, "the command must check the engine that is down")

	engine.start()
	harness.MustRunLine(t, a.Andon, command)
	a.resume(s)

	a.requireWorksInside(s)
}

func TestASandboxThatMadeNoProgressStartsOnceItsHintIsFollowed(t *testing.T) {
	a := installSandboxed(t, "docker")
	engine := withEngineSocket(a, "start_limit_seconds = 1")
	engine.hang()
	a.Restart()
	s := a.refusedStart(api.NewSession{}, "or raise start_limit_seconds under [runtimes.docker]")

	engine.start()
	harness.MustRunLine(t, a.Andon, harness.WithQuoted("{1}", s.Get().Error))
	a.WriteFile(a.Config, strings.Replace(a.ReadFile(a.Config), "start_limit_seconds = 1", "start_limit_seconds = 120", 1))
	a.resume(s)

	a.requireWorksInside(s)
}

func TestInputThatADisconnectedSandboxRefusedArrivesOnceItReconnects(t *testing.T) {
	a := installSandboxed(t, "docker")
	engine := withEngineSocket(a)
	engine.start()
	a.Restart()
	s := a.start(api.NewSession{})
	runInShell(s, "count=0")
	send := func(keys string) error {
		return a.Client.Input(a.Context(), s.ID, api.Input{Mode: api.InputLiteral, Keys: keys})
	}
	const line = "count=$((count+1))\r"
	engine.stop()
	a.Await("the drop to be noticed", func() bool { return api.HasCode(send(" "), "sandbox_unreachable") })
	require.ErrorContains(t, send(line), "try again once it is back")

	engine.start()
	a.Await("the input to be accepted", func() bool { return send(line) == nil })

	s.Type("echo arrived-$count-times\r")
	s.AwaitOutput("arrived-1-times")
	a.requireWorksInside(s)
}

// olderGuest is a script that stands in for the guest of another release. It only answers the handshake, with version 0.
const olderGuest = `
[ "$1" = guest-dial ] || exec sleep 1000
while read -r word version id nonce rest; do
	[ "$word" = andon-hello ] && echo "andon-answer 0 $nonce true 0"
done
`

func TestASandboxStartsOnceItsGuestIsOfTheWorkersRelease(t *testing.T) {
	a := installSandboxed(t, "docker")
	a.WriteFile(a.Config, a.config(fmt.Sprintf("guest = %q", harness.WriteScript(t, a.Andon, "older-guest", olderGuest))))
	a.Restart()
	s := a.refusedStart(api.NewSession{}, "set guest in the runtime's config to a Linux build of the worker's release")

	a.WriteFile(a.Config, a.config(fmt.Sprintf("guest = %q", a.Command().Path)))
	a.resume(s)

	a.requireWorksInside(s)
}

func TestTheWorkInASandboxOfAnOlderReleaseLandsOnceItIsStoppedAndResumed(t *testing.T) {
	a := startInDocker(t)
	s := a.start(api.NewSession{})
	runInShell(s, "echo work > work.txt")
	harness.ForgetRequest(t, a.Andon, filepath.Join(a.Data, "run", s.ID+".box"), "sync")
	readWork := func() harness.Result { return a.Run("land", s.ID) }
	harness.AssertFails(t, readWork(), 1, "stop it and resume it")

	a.MustRun("stop", s.ID)
	a.resume(s)

	require.Zero(t, readWork().Code)
	assert.Equal(t, "work", a.Git(a.Repo, "show", "main:work.txt"))
	a.requireWorksInside(s)
}

func TestDoctorNamesAHypervisorThatCannotRunAndTheMachineBootsOnceThatIsFixed(t *testing.T) {
	a := installSandboxed(t, "microvm", harness.WithoutDocker)
	broken := a.Path("qemu")
	require.NoError(t, os.WriteFile(broken, []byte("not a program"), 0o700))
	a.WriteFile(a.Config, regexp.MustCompile(`(?m)^qemu = .*`).ReplaceAllLiteralString(a.config(), fmt.Sprintf("qemu = %q", broken)))
	a.Restart()
	s := a.refusedStart(api.NewSession{}, "andon doctor")
	doctor := harness.WithQuoted("{1}", s.Get().Error)
	require.Contains(t, harness.MustRunLine(t, a.Andon, doctor), "set qemu under [runtimes.microvm]")

	a.WriteFile(a.Config, a.config())

	assert.Regexp(t, `ok +microvm`, harness.MustRunLine(t, a.Andon, doctor))
	a.resume(s)
	a.requireWorksInside(s)
}

func TestAProgramThatRanOutOfMemoryRunsOnceTheLimitIsRaised(t *testing.T) {
	a := startInDocker(t, "memory_mib = 96")
	const greedy = `BEGIN { s = "x"; for (i = 0; i < 27; i++) s = s s; print "it " "fits"; fflush(); getline }`
	s := a.refusedStart(api.NewSession{Command: api.Command{"awk", greedy}}, "raise memory_mib")

	a.WriteFile(a.Config, a.config("memory_mib = 1024"))
	a.resume(s)

	s.AwaitOutput("it fits")
	a.requireWorksInside(s)
}

func TestAProgramWithTooManyProcessesRunsInAPodOnceTheLimitIsRaised(t *testing.T) {
	a := installSandboxed(t, "kubernetes")
	a.WriteFile(a.Config, a.config("processes = 100"))
	a.Restart()
	const crowd = `for i in $(seq 150); do sleep 600 & done; echo all "have" started; wait`
	s := a.start(api.NewSession{Command: api.Command{"sh", "-c", crowd}})
	require.Contains(t, s.AwaitStatus(api.Ended).Error, "raise processes")

	a.WriteFile(a.Config, a.config("processes = 400"))
	a.resume(s)

	s.AwaitOutput("all have started")
	a.requireWorksInside(s)
}
