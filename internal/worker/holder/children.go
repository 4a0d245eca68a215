package holder

import (
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/andon/andon/internal/worker/process"
	"github.com/andon/andon/internal/worker/runtime"
)

// signalBase plus a signal's number is the exit code of a program that it ended, as in a shell.
const signalBase = 128

// children reaps every child: the programs that we start, and the orphans that we adopt.
type children struct {
	mu      sync.Mutex
	program int
	exit    chan int
}

func watchChildren() (*children, error) {
	c, signals := &children{}, make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGCHLD)
	go func() {
		for range signals {
			c.reap()
		}
	}()
	return c, process.AdoptOrphans()
}

// start runs a program in the terminal's foreground. The channel gets its exit code.
func (c *children) start(argv []string, dir string, env []string) (<-chan int, error) {
	path, err := runtime.FindProgram(argv[0], dir, env)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.program, err = syscall.ForkExec(path, argv, &syscall.ProcAttr{
		Dir:   dir,
		Env:   env,
		Files: []uintptr{0, 1, 2},
		Sys:   &syscall.SysProcAttr{Foreground: true, Ctty: terminal},
	})
	if err != nil {
		return nil, fmt.Errorf("can't run %s in %s: %w", path, dir, err)
	}
	c.exit = make(chan int, 1)
	return c.exit, nil
}

func (c *children) reap() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG|syscall.WUNTRACED, nil)
		switch {
		case pid <= 0:
			return
		case pid != c.program:
		case status.Stopped():
			// After Ctrl-Z there would be no shell to bring it back.
			if status.StopSignal() == syscall.SIGTSTP {
				_ = syscall.Kill(-pid, syscall.SIGCONT) // It may have gone by now.
			}
		case status.Signaled():
			c.program = 0
			c.exit <- signalBase + int(status.Signal())
		default:
			c.program = 0
			c.exit <- status.ExitStatus()
		}
	}
}
