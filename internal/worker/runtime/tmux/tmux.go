// Package tmux runs each session in a tmux server of its own, with its own
// socket and none of the user's settings. One shared server would slow with
// every pane, and its crash would take every session.
package tmux

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder"
	"github.com/andon/andon/internal/lib/disk"
	"github.com/andon/andon/internal/lib/process"
	"github.com/andon/andon/internal/worker/runtime"
)

const (
	pane         = holder.Pane
	serverSuffix = ".tmux"
	holderSuffix = ".hold"
	// ControllerSuffix ends the name of the socket on which a session's programs report and ask.
	ControllerSuffix = ".desk"

	// tapVariable is in the environment of tmux, its pipe and the holder, and not in that of a program.
	tapVariable = "ANDON_TAP"

	startTimeout = 30 * time.Second
	destroyGrace = 5 * time.Second
)

// settings come before the session, since some apply only to new panes. Without
// the status line and renaming, an idle server never wakes. tmux drops a tenth
// of a full history at once, hence the margin.
var settings = []string{
	"set", "-g", "status", "off", ";",
	"set", "-g", "automatic-rename", "off", ";",
	"set", "-g", "history-limit", strconv.Itoa(api.Backscroll * 9 / 8), ";",
	"set", "-s", "set-clipboard", "off", ";",
	"set", "-s", "message-limit", "0", ";", // Its log of commands would hold what was typed, passwords too.
}

// Runtime is the tmux runtime.
type Runtime struct {
	host     runtime.Host
	controls controlPool
}

// New makes the runtime. Its sessions are those in the host's data folder.
func New(host runtime.Host) *Runtime { return &Runtime{host: host} }

func (r *Runtime) Capabilities() []api.Capability {
	return []api.Capability{api.CanStream, api.CanInput, api.CanResize}
}

func (r *Runtime) Check() error {
	if _, err := exec.LookPath("tmux"); err != nil {
		return api.Invalid(api.CodeMissingTmux, "can't find tmux on the PATH %s", os.Getenv("PATH")).
			WithHint("install tmux 3.2 or later, as with apt install tmux or brew install tmux")
	}
	return nil
}

// server is one session's tmux server, and the holder in its pane.
type server struct {
	socket, controllerSocket string
	holder                   holder.Client
}

func (r *Runtime) server(id string) (server, error) {
	socket, err := r.SocketPrefix(id)
	return server{socket + serverSuffix, socket + ControllerSuffix, holder.Client{Folder: holder.Folder(r.host.SessionDir(id)), Socket: socket + holderSuffix}}, err
}

func (s server) arguments(command ...string) []string {
	return slices.Concat([]string{"-u", "-f", os.DevNull, "-S", s.socket}, command)
}

// minimalEnv is all that tmux gets of our environment. The program's own comes
// through the holder.
func minimalEnv() (env []string) {
	for _, name := range []string{"PATH", "HOME", "LANG", "LC_ALL", "LC_CTYPE", "LOCALE_ARCHIVE", "LD_LIBRARY_PATH"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func (s server) run(ctx context.Context, stdin io.Reader, env []string, command ...string) error {
	cmd := exec.CommandContext(ctx, "tmux", s.arguments(command...)...)
	cmd.Dir, cmd.Stdin, cmd.Env = "/", stdin, append(minimalEnv(), env...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("tmux: %s: %w", bytes.TrimSpace(output), err)
	}
	return nil
}

func (r *Runtime) Start(ctx context.Context, id string, spec runtime.Spec) error {
	s, err := r.server(id)
	if err != nil {
		return err
	}
	folder, sockets := s.holder.Folder, r.socketsOf(id)
	sockets.restore()
	defer sockets.createSpares()
	last, _ := folder.LastState()
	if last.Run == spec.Run {
		return nil
	}
	if _, err := os.Lstat(folder.Tap()); err == nil && last.Run == 0 {
		// An earlier life prepared this run, and its holder may be on its way.
		if err := s.awaitHolder(ctx, spec.Run); err == nil || ctx.Err() != nil {
			return err
		}
	}
	if _, err := os.Lstat(s.socket); err == nil {
		if err := r.Destroy(ctx, id); err != nil {
			return err
		}
	}
	place := holder.Endpoints{WorkerSocket: s.holder.Socket, ControllerSocket: s.controllerSocket, TmuxArgv: append([]string{"tmux"}, s.arguments()...)}
	if err := errors.Join(os.MkdirAll(r.host.SocketDir(), 0o700), folder.Prepare(spec, place)); err != nil {
		return err
	}
	// Paths go by the environment, because tmux expands #(…) in its arguments.
	// The pipe must open in the same list as the pane, or the first output is missed.
	env := []string{process.MarkVariable + "=" + string(folder), tapVariable + "=" + folder.Tap(), "GOMAXPROCS=1"}
	err = s.run(ctx, nil, env, append(slices.Clip(settings),
		"new-session", "-d", "-x", strconv.Itoa(spec.Size.Cols), "-y", strconv.Itoa(spec.Size.Rows),
		"--", r.host.Executable, holder.Argument, ";",
		"pipe-pane", "-O", `PATH=$PATH:/usr/bin:/bin; exec cat >"$ANDON_TAP"`)...)
	if err != nil {
		return err
	}
	return s.awaitHolder(ctx, spec.Run)
}

func (s server) awaitHolder(ctx context.Context, run int) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for polls := 1; ctx.Err() == nil; polls++ {
		// The server exits with its pane, so a holder that died is noticed.
		alive := polls%500 != 0 || s.run(ctx, nil, nil, "has-session") == nil
		if state, _ := s.holder.Folder.LastState(); state.Run == run {
			return nil
		}
		if !alive {
			break
		}
		time.Sleep(time.Millisecond)
	}
	if disk.Full(string(s.holder.Folder)) {
		return errors.New("the data folder's disk is full\nfree some space on it, and try again")
	}
	return errors.New("the session's holder did not start in tmux\n" +
		"if andon was moved or upgraded, restart the worker, then resume the session; " +
		"for the core's own worker, run `andon shutdown` and then `andon`, each with the core's --data if it has one")
}

func (r *Runtime) List(context.Context) (ids []string, err error) {
	sockets, err := os.ReadDir(r.host.SocketDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, socket := range sockets {
		if id, ok := strings.CutSuffix(socket.Name(), serverSuffix); ok {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// Destroy goes by the mark and not through tmux, so it also finds what a killed
// holder left behind.
func (r *Runtime) Destroy(_ context.Context, id string) error {
	s, err := r.server(id)
	if err != nil {
		return err
	}
	r.controls.drop(id)
	EndProcesses(string(s.holder.Folder))
	return errors.Join(r.socketsOf(id).removeSpares(), s.holder.Folder.Clean(), os.RemoveAll(s.holder.Socket), os.RemoveAll(s.controllerSocket), os.RemoveAll(s.socket))
}

// EndProcesses closes the terminal of the session with this folder, and ends all of its processes.
// It needs neither the folder nor a socket.
func EndProcesses(folder string) {
	closeTerminal := func(pids []int) {
		process.HangUp(pids)
		// tmux does nothing on SIGHUP.
		process.Terminate(slices.DeleteFunc(pids, func(pid int) bool { return process.Getenv(pid, tapVariable) == "" }))
	}
	process.EndWith(closeTerminal, process.MarkedFamily(folder).List, destroyGrace)
}

func (r *Runtime) ResizeSession(ctx context.Context, id string, size api.Size) error {
	return r.withControl(id, func(c *controlClient) error {
		_, err := c.run(ctx, fmt.Sprintf("resize-window -t %s -x %d -y %d", pane, size.Cols, size.Rows))
		return err
	})
}

func (r *Runtime) Capture(ctx context.Context, id string) (screen api.Screen, err error) {
	err = r.withControl(id, func(c *controlClient) error {
		replies, err := c.run(ctx, captureCommands...)
		if err == nil {
			screen, err = drawScreen(replies)
		}
		return err
	})
	return screen, err
}
