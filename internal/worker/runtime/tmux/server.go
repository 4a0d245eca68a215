package tmux

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder"
	"github.com/andon/andon/internal/lib/disk"
)

const (
	// startTimeout is how long a holder has to start.
	startTimeout = 30 * time.Second
	// startPollInterval is short and constant, because every session's start waits for it.
	startPollInterval = time.Millisecond
	// pollsPerServerCheck is how many polls of awaitHolder pass between two runs of tmux. Running tmux is
	// much slower than reading a file.
	pollsPerServerCheck = 500
)

const codeHolderNotStarted = "holder_not_started"

// server is one session's tmux server, and the holder in its pane.
type server struct {
	socket, controllerSocket string
	holder                   holder.Client
}

func (r *Runtime) server(id string) (server, error) {
	prefix, err := r.SocketPrefix(id)
	if err != nil {
		return server{}, err
	}
	return server{
		socket:           prefix + serverSuffix,
		controllerSocket: prefix + ControllerSuffix,
		holder:           holder.Client{Folder: holder.Folder(r.host.SessionDir(id)), Socket: prefix + holderSuffix},
	}, nil
}

// arguments returns the arguments that make tmux run a command on this server, in UTF-8 and without a config file.
func (s server) arguments(command ...string) []string {
	return slices.Concat([]string{"-u", "-f", os.DevNull, "-S", s.socket}, command)
}

// minimalEnv returns the few variables that tmux inherits from the worker.
// The session's programs get their environment from the holder.
func minimalEnv() (env []string) {
	for _, name := range []string{"PATH", "HOME", "LANG", "LC_ALL", "LC_CTYPE", "LOCALE_ARCHIVE", "LD_LIBRARY_PATH"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// run runs a tmux command in a new process, with extra environment variables.
func (s server) run(ctx context.Context, stdin io.Reader, env []string, command ...string) error {
	cmd := exec.CommandContext(ctx, "tmux", s.arguments(command...)...)
	cmd.Dir = "/"
	cmd.Stdin = stdin
	cmd.Env = append(minimalEnv(), env...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("tmux: %s: %w", bytes.TrimSpace(output), err)
	}
	return nil
}

// awaitHolder waits until the holder of this run has saved its first state.
func (s server) awaitHolder(ctx context.Context, run int) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for polls := 1; ctx.Err() == nil; polls++ {
		// The server exits with its pane, so this notices a holder that died. The state is read
		// afterwards, because a holder that fails to start saves a state before it exits.
		serverGone := polls%pollsPerServerCheck == 0 && !s.isRunning(ctx)
		if state, _ := s.holder.Folder.LastState(); state.Run == run {
			return nil
		}
		if serverGone {
			break
		}
		time.Sleep(startPollInterval)
	}
	if disk.IsLowOnSpace(string(s.holder.Folder)) {
		return api.Failure(api.CodeDiskFull, "the data folder's disk is full").WithHint("free some space on it, and try again")
	}
	return api.Failure(codeHolderNotStarted, "the session's holder did not start in tmux").
		WithHint("if andon was moved or upgraded, restart the worker, then resume the session; " +
			"for the core's own worker, run `andon shutdown` and then `andon`, each with the core's --data if it has one")
}

func (s server) isRunning(ctx context.Context) bool {
	return s.run(ctx, nil, nil, "has-session") == nil
}
