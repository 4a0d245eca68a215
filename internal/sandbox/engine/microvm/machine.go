package microvm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/andon/andon/internal/lib/process"
	"github.com/andon/andon/internal/lib/retry"
	"github.com/andon/andon/internal/sandbox/engine"
)

// The files of a machine. Only the disk is kept from one boot to the next.
const (
	diskFile   = "disk.ext4"
	inputFile  = "console.in"
	outputFile = "console.out"
	logFile    = "hypervisor.log"
	readyFile  = "ready" // exists once the boot has finished
	panicFile  = "panic" // the kernel's panic message
)

// The suffixes of a machine's sockets.
const (
	apiSocket   = ".api"
	vsockSocket = ".vsk"
	portSocket  = ".port"
	stateSocket = ".snap"
)

const (
	pollInterval = 10 * time.Millisecond
	stopTimeout  = 30 * time.Second
	// maxCPUs is Firecracker's limit.
	maxCPUs = 32
)

// machine is a sandbox as the host sees it.
type machine struct{ engine.Sandbox }

func (m machine) file(name string) string { return filepath.Join(m.Folder, "machine", name) }

func (m machine) cpus() int { return min(max(int(math.Ceil(m.CPUs)), 1), maxCPUs) }

// lock keeps other processes from booting or removing the machine.
func (m machine) lock(ctx context.Context) (unlock func(), err error) {
	lock := flock.New(m.Folder, flock.SetFlag(os.O_RDONLY))
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		return nil, fmt.Errorf("can't lock %s: %w", m.Folder, err)
	}
	return func() { lock.Close() }, nil
}

// running reports whether the hypervisor is alive, by checking that the console's input has a reader. A pid would
// not be reliable, because it can be reused.
func (m machine) running() bool {
	input, err := os.OpenFile(m.file(inputFile), os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return !errors.Is(err, syscall.ENXIO) && !errors.Is(err, fs.ErrNotExist)
	}
	input.Close()
	return true
}

// checkUp returns an error that says why the guest can't be reached, or nil if it can.
func (m machine) checkUp() error {
	switch {
	case !exists(m.file(diskFile)):
		return engine.ErrGone
	case !m.running():
		return errors.New(m.stopReason())
	case !exists(m.file(readyFile)):
		return errors.New("the virtual machine has not finished booting")
	}
	return nil
}

// stopReason returns why a machine has stopped.
func (m machine) stopReason() string {
	if words := lastLines(m.read(panicFile)); words != "" {
		return "the virtual machine crashed: " + words
	}
	if words := lastLines(m.read(logFile)); words != "" {
		return "the virtual machine stopped: " + words
	}
	return "the virtual machine's hypervisor was killed, as when the host restarts or runs out of memory"
}

// read returns the end of one of the machine's files, or nil if it is missing.
func (m machine) read(name string) []byte {
	file, err := os.Open(m.file(name))
	if err != nil {
		return nil
	}
	defer file.Close()
	var end tail
	_, _ = file.WriteTo(&end) // What was read is enough.
	return end
}

// spawn starts the hypervisor, and returns its console. The hypervisor holds both ends of each FIFO, so it
// does not notice clients that attach and detach. Its value of process.MarkVariable differs from the session's
// value, so that stop can find the hypervisor and the end of a run does not kill it.
func (m machine) spawn(argv []string) (*console, error) {
	if err := m.removeRunFiles(inputFile, outputFile, logFile, readyFile, panicFile); err != nil {
		return nil, err
	}
	var files [3]*os.File
	for i, name := range []string{inputFile, outputFile, logFile} {
		if name != logFile {
			if err := syscall.Mkfifo(m.file(name), 0o600); err != nil {
				return nil, fmt.Errorf("can't make %s: %w", m.file(name), err)
			}
		}
		var err error
		files[i], err = os.OpenFile(m.file(name), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return nil, err
		}
		defer files[i].Close()
	}
	console, err := m.openConsole()
	if err != nil {
		return nil, err
	}
	command := exec.Command(argv[0], argv[1:]...)
	command.Dir = m.file("")
	command.Env = []string{process.MarkVariable + "=" + m.Folder, "PATH=" + os.Getenv("PATH")}
	command.Stdin, command.Stdout, command.Stderr = files[0], files[1], files[2]
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := command.Start(); err != nil {
		console.Close()
		return nil, err
	}
	go command.Wait() //nolint:errcheck // this only reaps the process; StopReason explains its end
	return console, nil
}

// awaitSocket connects to a socket that the hypervisor is about to create. If the hypervisor exits first, it
// returns io.EOF, as the console would.
func (m machine) awaitSocket(ctx context.Context, suffix string) (net.Conn, error) {
	for m.running() {
		if conn, err := new(net.Dialer).DialContext(ctx, "unix", m.Socket+suffix); err == nil {
			return conn, nil
		}
		if err := pause(ctx); err != nil {
			return nil, err
		}
	}
	return nil, io.EOF
}

// stop ends the hypervisor, and removes its sockets.
func (m machine) stop(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	for {
		// A process's environment can't be read while it starts or exits, so
		// m.running decides whether the hypervisor is gone.
		process.End(func() []int { return process.Marked(m.Folder) }, 0)
		if !m.running() {
			return m.removeRunFiles()
		}
		if err := pause(ctx); err != nil {
			return fmt.Errorf("the virtual machine in %s did not stop: %w", m.Folder, err)
		}
	}
}

// removeRunFiles removes the machine's sockets and the named files.
func (m machine) removeRunFiles(names ...string) error {
	paths := []string{m.Socket + apiSocket, m.Socket + vsockSocket, m.Socket + portSocket, m.Socket + stateSocket}
	for _, name := range names {
		paths = append(paths, m.file(name))
	}
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// pause sleeps for one poll interval. If ctx ends first, it returns the cause.
func pause(ctx context.Context) error {
	if !retry.Sleep(ctx, pollInterval) {
		return context.Cause(ctx)
	}
	return nil
}
