package host

import (
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/andon/andon/internal/lib/environ"
	"github.com/andon/andon/internal/lib/process"
)

// Local is the Host for this machine. It reaps every child of the current process: the programs that
// it starts, and the orphans that the process adopts. A process that has a Local therefore can't use os/exec.
type Local struct {
	Disk
	Terminal
	processMark string // the session's value of process.MarkVariable

	endMu sync.Mutex // makes calls of End run one at a time

	mu      sync.Mutex
	exits   map[int]chan Exit // by pid, for the programs that are running
	leaders map[int]bool      // the pids of the programs that were started in a POSIX session of their own
}

var _ Host = (*Local)(nil)

// NewLocal returns the host of the session with this process mark, and starts to reap the children of the current
// process.
func NewLocal(terminal Terminal, processMark string) (*Local, error) {
	l := &Local{Terminal: terminal, processMark: processMark, exits: map[int]chan Exit{}, leaders: map[int]bool{}}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGCHLD)
	go func() {
		for range signals {
			l.reap()
		}
	}()
	return l, process.AdoptOrphans()
}

// Start runs a program as the terminal's foreground job.
func (l *Local) Start(program Program) (<-chan Exit, error) { return l.StartWith(program) }

// Listeners returns the TCP ports on which the processes of a running command line listen.
func (l *Local) Listeners(command string) []process.Listener { return process.Listeners(command) }

// StartWith is like Start, but also passes extra files to the program, as descriptors 3 and up.
func (l *Local) StartWith(program Program, extra ...*os.File) (<-chan Exit, error) {
	attr := &syscall.SysProcAttr{Foreground: true, Ctty: l.Device}
	if l.Master != l.Device {
		// The terminal is not this process's controlling terminal, so the program needs a POSIX session of its own.
		attr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	}
	device := uintptr(l.Device)
	return l.fork(program, append([]uintptr{device, device, device}, descriptors(extra)...), attr)
}

// startDetached runs a program with no terminal. The files become its descriptors 0, 1, 2 and so on.
func (l *Local) startDetached(program Program, files ...*os.File) (<-chan Exit, error) {
	return l.fork(program, descriptors(files), &syscall.SysProcAttr{Setsid: true})
}

// StartWriting runs a program with no terminal and no input. Its stdout and stderr both go to output.
func (l *Local) StartWriting(program Program, output *os.File, extra ...*os.File) (<-chan Exit, error) {
	devNull, err := os.Open(os.DevNull)
	if err != nil {
		return nil, err
	}
	defer devNull.Close()
	return l.startDetached(program, append([]*os.File{devNull, output, output}, extra...)...)
}

// StartPiped runs a program on pipes, with no terminal. The caller closes the pipes.
func (l *Local) StartPiped(program Program) (pipes Pipes, exit <-chan Exit, err error) {
	var readers, writers [3]*os.File
	for i := range readers {
		if err == nil {
			readers[i], writers[i], err = os.Pipe()
		}
	}
	pipes = Pipes{Stdin: writers[0], Stdout: readers[1], Stderr: readers[2]}
	childEnds := Pipes{Stdin: readers[0], Stdout: writers[1], Stderr: writers[2]}
	defer childEnds.Close() // The child gets its own copies.
	if err == nil {
		exit, err = l.startDetached(program, readers[0], writers[1], writers[2])
	}
	if err != nil {
		pipes.Close()
	}
	return pipes, exit, err
}

// End ends every descendant of the current process.
func (l *Local) End() {
	l.endMu.Lock()
	defer l.endMu.Unlock()
	l.mu.Lock()
	family := process.Descendants(l.processMark, slices.Collect(maps.Keys(l.leaders))...)
	l.mu.Unlock()

	var released bool
	process.EndWith(func(pids []int) { released = l.hangUp(pids) }, family.List, StopGrace)
	if released {
		l.reclaim()
	}
}

// forgetLeaderSoon removes a program that has exited from leaders, after a delay. The End that follows the
// exit still needs the pid, but later the system may reuse it for an unrelated process, which End must not kill.
func (l *Local) forgetLeaderSoon(pid int) {
	const delay = 5 * time.Second
	time.AfterFunc(delay, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.leaders, pid)
	})
}

func descriptors(files []*os.File) (numbers []uintptr) {
	for _, file := range files {
		numbers = append(numbers, file.Fd())
	}
	return numbers
}

func (l *Local) fork(program Program, files []uintptr, attr *syscall.SysProcAttr) (<-chan Exit, error) {
	path, err := environ.FindProgram(program.Argv[0], program.Dir, program.Env)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	pid, err := syscall.ForkExec(path, program.Argv, &syscall.ProcAttr{Dir: program.Dir, Env: program.Env, Files: files, Sys: attr})
	if err != nil {
		return nil, fmt.Errorf("can't run %s in %s: %w", path, program.Dir, err)
	}
	if program.LowPriority {
		process.LowerPriority(pid)
	}
	if attr.Setsid {
		l.leaders[pid] = true
	}
	l.exits[pid] = make(chan Exit, 1)
	return l.exits[pid], nil
}

// reap collects the status of every child that has exited or stopped.
func (l *Local) reap() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG|syscall.WUNTRACED, nil)
		exit := l.exits[pid]
		switch {
		case pid <= 0:
			return
		case exit == nil: // The process is an adopted orphan, and nobody is waiting for it.
		case status.Stopped():
			// Undo a Ctrl-Z, because the user has no shell in which to type fg.
			if status.StopSignal() == syscall.SIGTSTP {
				_ = syscall.Kill(-pid, syscall.SIGCONT) // The process may have exited.
			}
		default:
			delete(l.exits, pid)
			l.forgetLeaderSoon(pid)
			exit <- Exit{Code: exitCode(status)}
		}
	}
}

func exitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return SignalBase + int(status.Signal())
	}
	return status.ExitStatus()
}
