package harness

import (
	"bytes"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"
)

// Result is what a finished command left.
type Result struct {
	Stdout, Stderr string
	Code           int // -1 if a signal ended it
}

// Run runs andon to its end, whatever its exit code.
func (a *Andon) Run(args ...string) Result {
	a.t.Helper()
	return a.Spawn(a.Command(args...)).Wait()
}

// MustRun runs andon, requires that it succeeds, and gives its output without the final newline.
func (a *Andon) MustRun(args ...string) string {
	a.t.Helper()
	return a.mustRun(a.Command(args...))
}

// Git is MustRun for git, in a folder.
func (a *Andon) Git(dir string, args ...string) string {
	a.t.Helper()
	return a.mustRun(a.Program("git", append([]string{"-C", dir}, args...)...))
}

// Commit commits everything in a checkout.
func (a *Andon) Commit(dir, message string) {
	a.t.Helper()
	a.Git(dir, "add", "--all")
	a.Git(dir, "commit", "--message", message)
}

func (a *Andon) mustRun(cmd *exec.Cmd) string {
	a.t.Helper()
	result := a.Spawn(cmd).Wait()
	require.Zero(a.t, result.Code, "%s\n%s", cmd, result.Stderr)
	return strings.TrimSuffix(result.Stdout, "\n")
}

// Command prepares andon for Spawn. Change its Dir, Env or Stdin first if need be.
func (a *Andon) Command(args ...string) *exec.Cmd { return a.Program(a.binary, args...) }

// Program is Command for any program.
func (a *Andon) Program(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = a.Repo, slices.Clone(a.Env)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = time.Second // a daemon that it left may hold its pipes
	return cmd
}

// Process is a command that may still be running.
type Process struct {
	andon          *Andon
	cmd            *exec.Cmd
	stdout, stderr syncBuffer
	done           chan struct{}
}

// Spawn starts a command in the background. The end of the test kills it.
func (a *Andon) Spawn(cmd *exec.Cmd) *Process {
	a.t.Helper()
	p := a.spawn(cmd)
	a.t.Cleanup(p.kill)
	return p
}

func (a *Andon) spawn(cmd *exec.Cmd) *Process {
	a.t.Helper()
	p := &Process{andon: a, cmd: cmd, done: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	require.NoError(a.t, cmd.Start())
	go func() {
		defer close(p.done)
		_ = cmd.Wait() // the exit code says it all
	}()
	return p
}

func (p *Process) PID() int       { return p.cmd.Process.Pid }
func (p *Process) Stdout() string { return p.stdout.String() }
func (p *Process) Stderr() string { return p.stderr.String() }

func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *Process) Signal(signal os.Signal) {
	p.andon.t.Helper()
	require.NoError(p.andon.t, p.cmd.Process.Signal(signal))
}

// AwaitOutput waits for text on either of its outputs.
func (p *Process) AwaitOutput(text string) {
	p.andon.t.Helper()
	output := func() string { return p.Stdout() + p.Stderr() }
	eventually(func() bool { return p.Exited() || strings.Contains(output(), text) })
	require.Contains(p.andon.t, output(), text)
}

// Wait waits for its end.
func (p *Process) Wait() Result {
	p.andon.t.Helper()
	select {
	case <-p.done:
	case <-time.After(Patience):
		p.andon.t.Fatalf("gave up waiting for %s\n%s%s", p.cmd, p.Stdout(), p.Stderr())
	}
	return Result{Stdout: p.Stdout(), Stderr: p.Stderr(), Code: p.cmd.ProcessState.ExitCode()}
}

func (p *Process) kill() {
	_ = p.cmd.Process.Kill() // it may be gone already
	<-p.done
}

type syncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
