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

// Result is the output and exit code of a command that has ended.
type Result struct {
	Stdout, Stderr string
	Code           int // -1 if a signal ended it
}

// Run runs andon and waits for it to end. Any exit code is allowed.
func (a *Andon) Run(args ...string) Result {
	a.t.Helper()
	return a.Spawn(a.Command(args...)).Wait()
}

// MustRun runs andon, requires that it succeeds, and returns its output without the final newline.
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

// Command returns an andon command for Spawn. The caller may change its Dir, Env or Stdin first.
func (a *Andon) Command(args ...string) *exec.Cmd { return a.Program(a.binary, args...) }

// Program is Command for any program.
func (a *Andon) Program(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = a.Repo
	cmd.Env = slices.Clone(a.Env)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = time.Second // A daemon that the command started may keep its pipes open.
	return cmd
}

// Process is a command that may still be running.
type Process struct {
	andon          *Andon
	cmd            *exec.Cmd
	stdout, stderr syncBuffer
	done           chan struct{}
}

// Spawn starts a command in the background. It is killed when the test ends.
func (a *Andon) Spawn(cmd *exec.Cmd) *Process {
	a.t.Helper()
	p := a.spawn(cmd)
	a.t.Cleanup(p.kill)
	return p
}

// spawn is Spawn for a process that the caller kills itself.
func (a *Andon) spawn(cmd *exec.Cmd) *Process {
	a.t.Helper()
	p := &Process{andon: a, cmd: cmd, done: make(chan struct{})}
	cmd.Stdout = &p.stdout
	cmd.Stderr = &p.stderr
	require.NoError(a.t, cmd.Start())
	go func() {
		defer close(p.done)
		_ = cmd.Wait() // Process.Wait reports the exit code.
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

// AwaitOutput waits until the standard output or the standard error contains this text.
func (p *Process) AwaitOutput(text string) {
	p.andon.t.Helper()
	output := func() string { return p.Stdout() + p.Stderr() }
	eventually(func() bool { return p.Exited() || strings.Contains(output(), text) })
	require.Contains(p.andon.t, output(), text)
}

// Wait waits for the process to end.
func (p *Process) Wait() Result {
	p.andon.t.Helper()
	select {
	case <-p.done:
	case <-time.After(Timeout):
		p.andon.t.Fatalf("gave up waiting for %s\n%s%s", p.cmd, p.Stdout(), p.Stderr())
	}
	return Result{Stdout: p.Stdout(), Stderr: p.Stderr(), Code: p.cmd.ProcessState.ExitCode()}
}

func (p *Process) kill() {
	_ = p.cmd.Process.Kill() // It may have ended already.
	<-p.done
}

// syncBuffer is a buffer that a test can read while a process writes to it.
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
