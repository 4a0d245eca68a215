package holder

import (
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/andon/andon/internal/process"
	"github.com/andon/andon/internal/worker/runtime"
)

// signalBase plus a signal's number is the exit code of a program that it ended, as in a shell.
const signalBase = 128

// children reaps every child: the programs that we start, and the orphans that
// we adopt. It would take os/exec's children too, so a holder can't use that.
type children struct {
	mu    sync.Mutex
	exits map[int]chan int
}

func watchChildren() (*children, error) {
	c, signals := &children{exits: map[int]chan int{}}, make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGCHLD)
	go func() {
		for range signals {
			c.reap()
		}
	}()
	return c, process.AdoptOrphans()
}

// child is a program to start.
type child struct {
	argv, env []string
	dir       string
	// files are its input and its two outputs, and keep it away from the terminal.
	// Without them, it is the terminal's foreground job.
	files []*os.File
	// yields makes it, and all that it starts, give way to terminals on a busy machine.
	yields bool
}

// start runs a program. The channel gets its exit code.
func (c *children) start(program child) (<-chan int, error) {
	path, err := runtime.FindProgram(program.argv[0], program.dir, program.env)
	if err != nil {
		return nil, err
	}
	attributes := &syscall.ProcAttr{
		Dir:   program.dir,
		Env:   program.env,
		Files: []uintptr{0, 1, 2},
		Sys:   &syscall.SysProcAttr{Foreground: true, Ctty: terminal},
	}
	for i, file := range program.files {
		attributes.Files[i], attributes.Sys = file.Fd(), &syscall.SysProcAttr{Setsid: true}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	pid, err := syscall.ForkExec(path, program.argv, attributes)
	if err != nil {
		return nil, fmt.Errorf("can't run %s in %s: %w", path, program.dir, err)
	}
	if program.yields {
		process.LowerPriority(pid)
	}
	c.exits[pid] = make(chan int, 1)
	return c.exits[pid], nil
}

// pipes are our ends of a child's input and outputs.
type pipes struct{ stdin, stdout, stderr *os.File }

func (p pipes) close() { closeAll(p.stdin, p.stdout, p.stderr) }

func closeAll(files ...*os.File) {
	for _, file := range files {
		file.Close()
	}
}

// startPiped runs a program on pipes. The caller closes them.
func (c *children) startPiped(program child) (ours pipes, exit <-chan int, err error) {
	var theirs pipes
	defer func() {
		if theirs.close(); err != nil {
			ours.close()
		}
	}()
	if theirs.stdin, ours.stdin, err = os.Pipe(); err != nil {
		return ours, nil, err
	}
	if ours.stdout, theirs.stdout, err = os.Pipe(); err != nil {
		return ours, nil, err
	}
	if ours.stderr, theirs.stderr, err = os.Pipe(); err != nil {
		return ours, nil, err
	}
	program.files = []*os.File{theirs.stdin, theirs.stdout, theirs.stderr}
	exit, err = c.start(program)
	return ours, exit, err
}

func (c *children) reap() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG|syscall.WUNTRACED, nil)
		switch exit := c.exits[pid]; {
		case pid <= 0:
			return
		case exit == nil:
		case status.Stopped():
			// After Ctrl-Z there would be no shell to bring it back.
			if status.StopSignal() == syscall.SIGTSTP {
				_ = syscall.Kill(-pid, syscall.SIGCONT) // It may have gone by now.
			}
		case status.Signaled():
			delete(c.exits, pid)
			exit <- signalBase + int(status.Signal())
		default:
			delete(c.exits, pid)
			exit <- status.ExitStatus()
		}
	}
}
