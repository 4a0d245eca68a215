package cli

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
	"github.com/andon/andon/internal/serve"
)

const (
	logName       = "core.log"
	startLockName = "start.lock"

	probeTimeout = 10 * time.Second
	startTimeout = time.Minute
	pollPause    = 20 * time.Millisecond
)

var errStartTimeout = errors.New("the core has not answered in " + startTimeout.String())

// ensureCore connects to the core, after starting one in the background if none answers.
// The sessions that the command then starts get this shell's variables.
func (a *app) ensureCore(ctx context.Context, listen string) (api.Info, error) {
	info, err := a.findOrStartCore(ctx, listen)
	if err == nil {
		a.shareEnvironment(info)
	}
	return info, err
}

// shareEnvironment passes this shell's variables to new sessions, if the core is on this machine.
// A core of another version might refuse them.
func (a *app) shareEnvironment(core api.Info) {
	if !remote() && core.Version == version() {
		a.core.CallerEnv = client.Environment()
	}
}

// connectForPlugin is for a command that serves other programs, and may be started before the core.
func (a *app) connectForPlugin(ctx context.Context) error {
	if err := a.connect(); err != nil || remote() {
		return err
	}
	info, err := a.probe(ctx)
	if err != nil {
		info.Version = version() // Any core that starts later is this same program.
	}
	a.shareEnvironment(info)
	return nil
}

func (a *app) findOrStartCore(ctx context.Context, listen string) (api.Info, error) {
	if err := a.connect(); err != nil {
		return api.Info{}, err
	}
	info, err := a.probe(ctx)
	if remote() || api.HasCode(err, api.CodeStandby) {
		return info, err
	}
	if err != nil {
		return a.startCore(ctx, listen)
	}
	if info.Version != version() {
		a.notef("the core is version %s, and this is %s\n%s", info.Version, version(), a.switchHint())
	}
	return info, nil
}

// switchHint says how to replace this machine's core with this program's version.
func (a *app) switchHint() string {
	return fmt.Sprintf("to switch, run %s and then %s; sessions go on", a.suggest("shutdown"), a.suggest())
}

func (a *app) probe(ctx context.Context) (api.Info, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return a.core.Info(ctx)
}

func (a *app) startCore(ctx context.Context, listen string) (api.Info, error) {
	a.progress.show("starting the core")
	defer a.progress.clear()
	if err := os.MkdirAll(a.dataDir(), 0o700); err != nil {
		return api.Info{}, cmp.Or(serve.CheckDataFolder(a.dataDir()), dataFolderError(err))
	}
	// Of several commands that find no core, one starts it and the others wait here.
	turn := flock.New(filepath.Join(a.dataDir(), startLockName))
	if err := turn.Lock(); err != nil {
		return api.Info{}, dataFolderError(err)
	}
	defer turn.Close()
	if info, err := a.probe(ctx); err == nil {
		return info, nil
	}

	logPath := filepath.Join(a.dataDir(), logName)
	pid, exited, err := a.spawnCore(listen, logPath)
	if err != nil {
		return api.Info{}, err
	}
	info, err := a.awaitCore(ctx, exited, logPath)
	if errors.Is(err, errStartTimeout) {
		// A core that is stuck has often logged nothing, and would keep the next one from starting.
		err = fmt.Errorf("%w; `kill -QUIT %d` ends the core, and logs where it was stuck", err, pid)
	}
	return info, err
}

// awaitCore waits for a core that is starting, or for the reason that it has exited.
func (a *app) awaitCore(ctx context.Context, exited <-chan error, log string) (api.Info, error) {
	timeout := time.After(startTimeout)
	for {
		select {
		case <-time.After(pollPause):
			if info, err := a.probe(ctx); err == nil || api.HasCode(err, api.CodeStandby) {
				return info, err
			}
		case cause := <-exited:
			// It may have lost to an `andon serve`, which will do as well.
			if info, err := a.probe(ctx); err == nil {
				return info, nil
			}
			return api.Info{}, cause
		case <-timeout:
			return api.Info{}, fmt.Errorf("%w\nsee %s", errStartTimeout, log)
		}
	}
}

// serveArgs run the core that this command would look for.
func (a *app) serveArgs(listen string) []string {
	args := []string{"serve", "--data", a.dataDir(), "--listen", listenAddress(listen)}
	if file, named := a.configFile(); named {
		args = append(args, "--config", file)
	}
	return args
}

// spawnCore runs andon serve in a session of its own, so that it outlives this terminal.
func (a *app) spawnCore(listen, logPath string) (pid int, _ <-chan error, _ error) {
	self, err := os.Executable()
	if err != nil {
		return 0, nil, err
	}
	_ = os.Rename(logPath, logPath+".old") // there may be none
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return 0, nil, dataFolderError(err)
	}
	defer log.Close()

	cmd := exec.Command(self, a.serveArgs(listen)...)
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
	_, cause, found := strings.Cut("\n"+string(log), "\n"+noteLead)
	if !found {
		return fmt.Errorf("the core ended as it started: %s\nsee %s", exit, logPath)
	}
	return fmt.Errorf("can't start the core: %s", strings.ReplaceAll(cause, "\n"+noteIndent, "\n"))
}

func dataFolderError(err error) error {
	return fmt.Errorf("can't use the data folder: %w\nname another with --data or ANDON_DATA", err)
}
