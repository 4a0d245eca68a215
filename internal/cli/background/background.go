// Package background starts a core as a detached process, and waits until it answers. It runs in the CLI, when a
// command needs a core and finds none. Start at Start.
package background

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/cli/console"
	"github.com/andon/andon/internal/serve"
)

const (
	logName       = "core.log"
	startLockName = "start.lock"

	probeTimeout = 10 * time.Second
	startTimeout = time.Minute
	pollInterval = 20 * time.Millisecond
)

const (
	codeBadDataFolder = "bad_data_folder"
	codeStartFailed   = "core_start_failed"
)

var errStartTimeout = errors.New("the core has not answered in " + startTimeout.String())

// Probe asks the core for its info, with a timeout.
func Probe(ctx context.Context, core *client.Client) (api.Info, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return core.Info(ctx)
}

// Start runs this program with serveArgs, and waits until the core answers. If another command has started a core
// in the meantime, Start uses that one.
func Start(ctx context.Context, core *client.Client, dataDir string, serveArgs []string) (api.Info, error) {
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return api.Info{}, cmp.Or(serve.CheckDataFolder(dataDir), DataFolderError(err))
	}
	// If several commands find no core, one starts it and the others wait for this lock.
	startLock := flock.New(filepath.Join(dataDir, startLockName))
	if err := startLock.Lock(); err != nil {
		return api.Info{}, DataFolderError(err)
	}
	defer startLock.Close()
	if info, err := Probe(ctx, core); err == nil {
		return info, nil
	}

	logPath := filepath.Join(dataDir, logName)
	pid, exited, err := spawn(serveArgs, logPath)
	if err != nil {
		return api.Info{}, err
	}
	info, err := Await(ctx, core, exited, logPath)
	if errors.Is(err, errStartTimeout) {
		// A stuck core has often logged nothing, and would prevent the next one from starting.
		err = api.AsProblem(err).WithHint("see %s; `kill -QUIT %d` ends the core, and logs where it was stuck", logPath, pid)
	}
	return info, err
}

// Await waits until a core that is starting answers, or until exited delivers the reason that it did not start. A
// timeout's hint names logLocation.
func Await(ctx context.Context, core *client.Client, exited <-chan error, logLocation string) (api.Info, error) {
	timeout := time.After(startTimeout)
	for {
		select {
		case <-time.After(pollInterval):
			if info, err := Probe(ctx, core); err == nil || api.HasCode(err, api.CodeStandby) {
				return info, err
			}
		case cause := <-exited:
			// It may have exited because an `andon serve` started first. That core works just as well.
			if info, err := Probe(ctx, core); err == nil {
				return info, nil
			}
			return api.Info{}, cause
		case <-timeout:
			return api.Info{}, api.Failure(codeStartFailed, "%w", errStartTimeout).WithHint("see %s", logLocation)
		}
	}
}

// spawn runs andon serve in its own process session, so that it outlives this terminal. It returns the pid, and a
// channel that receives an error when the core exits.
func spawn(serveArgs []string, logPath string) (int, <-chan error, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, nil, err
	}
	_ = os.Rename(logPath, logPath+".old") // There may be no old log.
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return 0, nil, DataFolderError(err)
	}
	defer log.Close()

	cmd := exec.Command(self, serveArgs...)
	cmd.Stderr = log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return 0, nil, api.Failure(codeStartFailed, "can't start the core: %w", err)
	}
	exited := make(chan error, 1)
	go func() {
		_ = cmd.Wait() // ProcessState has the exit status.
		exited <- startError(logPath, cmd.ProcessState)
	}()
	return cmd.Process.Pid, exited, nil
}

// startError returns the error that a core logged before it exited.
func startError(logPath string, exit *os.ProcessState) error {
	log, _ := os.ReadFile(logPath) // If this fails, report the exit status alone.
	_, cause, found := strings.Cut("\n"+string(log), "\n"+console.NotePrefix)
	if !found {
		return api.Failure(codeStartFailed, "the core ended as it started: %s", exit).WithHint("see %s", logPath)
	}
	return api.Failure(codeStartFailed, "can't start the core: %s", strings.ReplaceAll(cause, "\n"+console.NoteIndent, "\n"))
}

// DataFolderError returns the error for a data folder that can't be used.
func DataFolderError(err error) error {
	return api.Failure(codeBadDataFolder, "can't use the data folder: %w", err).
		WithHint("name another with --data or ANDON_DATA")
}
