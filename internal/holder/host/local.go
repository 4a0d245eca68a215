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

// Local is this machine. It reaps every child of the process: the programs that it
// starts, and the orphans that it adopts. It would take os/exec's children too.
type Local struct {
	Disk
	Terminal
	mark string

	ending sync.Mutex // held by End

	mu      sync.Mutex
	exits   map[int]chan Exit
	leaders map[int]bool // the programs that were started in a POSIX session of their own
}

var _ Host = (*Local)(nil)

// NewLocal makes the site of the session with this mark.
func NewLocal(terminal Terminal, mark string) (*Local, error) {
	l, signals := &Local{Terminal: terminal, mark: mark, exits: map[int]chan Exit{}, leaders: map[int]bool{}}, make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGCHLD)
	go func() {
		for range signals {
			l.reap()
		}
	}()
	return l, process.AdoptOrphans()
}

// Start makes a program the terminal's foreground job.
func (l *Local) Start(program Program) (<-chan Exit, error) { return l.StartWith(program) }

// Listeners returns the TCP ports on which the processes of a running command line listen.
func (l *Local) Listeners(command string) []process.Listener { return process.Listeners(command) }

// StartWith is Start with more open files, from the fourth on.
func (l *Local) StartWith(program Program, more ...*os.File) (<-chan Exit, error) {
	how := &syscall.SysProcAttr{Foreground: true, Ctty: l.Device}
	if l.Master != l.Device {
		how = &syscall.SysProcAttr{Setsid: true, Setctty: true} // It is not our own controlling terminal.
	}
	return l.fork(program, append([]uintptr{uintptr(l.Device), uintptr(l.Device), uintptr(l.Device)}, descriptors(more)...), how)
}

// StartAside keeps a program away from the terminal, with these as its input, its two outputs and so on.
func (l *Local) StartAside(program Program, files ...*os.File) (<-chan Exit, error) {
	return l.fork(program, descriptors(files), &syscall.SysProcAttr{Setsid: true})
}

// StartWriting gives a program no input, and one file for both outputs.
func (l *Local) StartWriting(program Program, output *os.File, more ...*os.File) (<-chan Exit, error) {
	nothing, err := os.Open(os.DevNull)
	if err != nil {
		return nil, err
	}
	defer nothing.Close()
	return l.StartAside(program, append([]*os.File{nothing, output, output}, more...)...)
}

// StartPiped runs a program on pipes. The caller closes them.
func (l *Local) StartPiped(program Program) (ours Pipes, exit <-chan Exit, err error) {
	var readers, writers [3]*os.File
	for i := range readers {
		if err == nil {
			readers[i], writers[i], err = os.Pipe()
		}
	}
	ours = Pipes{writers[0], readers[1], readers[2]}
	defer Pipes{readers[0], writers[1], writers[2]}.Close()
	if err == nil {
		exit, err = l.StartAside(program, readers[0], writers[1], writers[2])
	}
	if err != nil {
		ours.Close()
	}
	return ours, exit, err
}

// End ends every process under this one.
func (l *Local) End() {
	l.ending.Lock()
	defer l.ending.Unlock()
	l.mu.Lock()
	family := process.Descendants(l.mark, slices.Collect(maps.Keys(l.leaders))...)
	l.mu.Unlock()

	var released bool
	process.EndWith(func(pids []int) { released = l.hangUp(pids) }, family.List, StopGrace)
	if released {
		l.reclaim()
	}
}

// forgetLeader is called when a program has exited. Its pid can be given to a stranger
// as soon as its POSIX session is empty, so only the End that follows the exit may use it.
func (l *Local) forgetLeader(pid int) {
	const endFollowsWithin = 5 * time.Second
	time.AfterFunc(endFollowsWithin, func() {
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

func (l *Local) fork(program Program, files []uintptr, how *syscall.SysProcAttr) (<-chan Exit, error) {
	path, err := environ.FindProgram(program.Argv[0], program.Dir, program.Env)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	pid, err := syscall.ForkExec(path, program.Argv, &syscall.ProcAttr{Dir: program.Dir, Env: program.Env, Files: files, Sys: how})
	if err != nil {
		return nil, fmt.Errorf("can't run %s in %s: %w", path, program.Dir, err)
	}
	if program.LowPriority {
		process.LowerPriority(pid)
	}
	if how.Setsid {
		l.leaders[pid] = true
	}
	l.exits[pid] = make(chan Exit, 1)
	return l.exits[pid], nil
}

func (l *Local) reap() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG|syscall.WUNTRACED, nil)
		switch exit := l.exits[pid]; {
		case pid <= 0:
			return
		case exit == nil:
		case status.Stopped():
			// After Ctrl-Z there would be no shell to bring it back.
			if status.StopSignal() == syscall.SIGTSTP {
				_ = syscall.Kill(-pid, syscall.SIGCONT) // It may have gone by now.
			}
		case status.Signaled():
			delete(l.exits, pid)
			l.forgetLeader(pid)
			exit <- Exit{Code: SignalBase + int(status.Signal())}
		default:
			delete(l.exits, pid)
			l.forgetLeader(pid)
			exit <- Exit{Code: status.ExitStatus()}
		}
	}
}
