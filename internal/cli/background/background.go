package background

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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

var errStartTimeout = errors.New("the core has not answered in " + startTimeout.String())

func Probe(ctx context.Context, core *client.Client) (api.Info, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return core.Info(ctx)
}

func Start(ctx context.Context, core *client.Client, dataDir string, serveArgs []string) (api.Info, error) {
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return api.Info{}, cmp.Or(serve.CheckDataFolder(dataDir), DataFolderError(err))
	}
	// Of several commands that find no core, one starts it and the others wait here.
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
		// A core that is stuck has often logged nothing, and would keep the next one from starting.
		err = fmt.Errorf("%w; `kill -QUIT %d` ends the core, and logs where it was stuck", err, pid)
	}
	return info, err
}

// awaitCore waits for a core that is starting, or for the reason that it has exited.
func Await(ctx context.Context, core *client.Client, exited <-chan error, log string) (api.Info, error) {
	timeout := time.After(startTimeout)
	for {
		select {
		case <-time.After(pollInterval):
			if info, err := Probe(ctx, core); err == nil || api.HasCode(err, api.CodeStandby) {
				return info, err
			}
		case cause := <-exited:
			// It may have lost to an `andon serve`, which will do as well.
			if info, err := Probe(ctx, core); err == nil {
				return info, nil
			}
			return api.Info{}, cause
		case <-timeout:
			return api.Info{}, fmt.Errorf("%w\nsee %s", errStartTimeout, log)
		}
	}
}

// spawnCore runs andon serve in a session of its own, so that it outlives this terminal.
func spawn(serveArgs []string, logPath string) (pid int, _ <-chan error, _ error) {
	self, err := os.Executable()
	if err != nil {
		return 0, nil, err
	}
	_ = os.Rename(logPath, logPath+".old") // there may be none
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return 0, nil, DataFolderError(err)
	}
	defer log.Close()

	cmd := exec.Command(self, serveArgs...)
	cmd.Stderr = log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return 0, nil, fmt.Errorf("can't start the core: %w", err)
	}
	exited := make(chan error, 1)
	go func() {
		_ = cmd.Wait() // the state says it all
		exited <- startError(logPath, cmd.ProcessState)
	}()
	return cmd.Process.Pid, exited, nil
}

// startError passes on the last words of a core that did not start.
func startError(logPath string, exit *os.ProcessState) error {
	log, _ := os.ReadFile(logPath) // without it, the exit status must do
	_, cause, found := strings.Cut("\n"+string(log), "\n"+console.NotePrefix)
	if !found {
		return fmt.Errorf("the core ended as it started: %s\nsee %s", exit, logPath)
	}
	return fmt.Errorf("can't start the core: %s", strings.ReplaceAll(cause, "\n"+console.NoteIndent, "\n"))
}

func DataFolderError(err error) error {
	return fmt.Errorf("can't use the data folder: %w\nname another with --data or ANDON_DATA", err)
}
