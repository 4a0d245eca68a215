// Package tmux is the default runtime, and runs in the worker. It gives each session a tmux server of its own,
// with its own socket and none of the user's settings. One shared server would get slower with
// every pane, and its crash would end every session.
//
// Start reading at Runtime.Start. holder.go has the calls that go to the session's holder, and
// control.go has the tmux client through which input and output pass.
package tmux

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder"
	"github.com/andon/andon/internal/lib/process"
	"github.com/andon/andon/internal/worker/runtime"
)

const (
	pane         = holder.Pane
	serverSuffix = ".tmux"
	holderSuffix = ".hold"
	// ControllerSuffix ends the name of the socket on which the holder takes calls from the session's programs.
	ControllerSuffix = ".desk"

	// tapVariable holds the path of the pipe through which the holder gets the terminal's output (see
	// holder.Folder.Tap). The tmux server, its pipe-pane command and the holder have it in their environment, but
	// the session's programs do not.
	tapVariable = "ANDON_TAP"

	// destroyGrace is how long processes have to exit after SIGTERM, before Destroy kills them.
	destroyGrace = 5 * time.Second
)

// settings are applied before the tmux session is created, because some affect only new panes.
// With the status line and automatic renaming off, an idle server never wakes up.
// The history limit has a margin, because tmux drops a tenth of a full history at once.
var settings = []string{
	"set", "-g", "status", "off", ";",
	"set", "-g", "automatic-rename", "off", ";",
	"set", "-g", "history-limit", strconv.Itoa(api.Backscroll * 9 / 8), ";",
	"set", "-s", "set-clipboard", "off", ";",
	"set", "-s", "message-limit", "0", ";", // tmux's log of commands would contain what was typed, including passwords.
}

// Runtime implements runtime.Runtime and runtime.Recoverer with tmux.
type Runtime struct {
	host     runtime.Host
	controls controlPool
}

// New returns the runtime for the sessions in the host's data folder.
func New(host runtime.Host) *Runtime { return &Runtime{host: host} }

// Capabilities implements runtime.Runtime.
func (r *Runtime) Capabilities() []api.Capability {
	return []api.Capability{api.CanStream, api.CanInput, api.CanResize}
}

// Check returns a problem if tmux is not installed.
func (r *Runtime) Check() error {
	if _, err := exec.LookPath("tmux"); err != nil {
		return api.Invalid(api.CodeMissingTmux, "can't find tmux on the PATH %s", os.Getenv("PATH")).
			WithHint("install tmux 3.2 or later, as with apt install tmux or brew install tmux")
	}
	return nil
}

// Start starts a tmux server whose only pane runs the holder, and waits until the holder is ready.
// It first destroys the server of any earlier run.
func (r *Runtime) Start(ctx context.Context, id string, spec runtime.Spec) error {
	s, err := r.server(id)
	if err != nil {
		return err
	}
	folder := s.holder.Folder
	sockets := r.socketsOf(id)
	sockets.restore()
	defer sockets.createSpares()
	last, _ := folder.LastState() // A state that can't be read counts as no run.
	if last.Run == spec.Run {
		return nil
	}
	if _, err := os.Lstat(folder.Tap()); err == nil && last.Run == 0 {
		// An earlier worker process prepared this run, and its holder may still be starting.
		if err := s.awaitHolder(ctx, spec.Run); err == nil || ctx.Err() != nil {
			return err
		}
	}
	if _, err := os.Lstat(s.socket); err == nil {
		if err := r.Destroy(ctx, id); err != nil {
			return err
		}
	}
	endpoints := holder.Endpoints{
		WorkerSocket:     s.holder.Socket,
		ControllerSocket: s.controllerSocket,
		TmuxArgv:         append([]string{"tmux"}, s.arguments()...),
	}
	if err := errors.Join(os.MkdirAll(r.host.SocketDir(), 0o700), folder.Prepare(spec, endpoints)); err != nil {
		return err
	}
	// Paths are passed in the environment, because tmux expands #(…) in its arguments.
	// pipe-pane must be in the same command list as new-session, or it would miss the first output.
	// GOMAXPROCS keeps the holder small, since every session has one.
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

// List returns the ids that have a tmux socket.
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

// Destroy finds the processes by their value of process.MarkVariable, and not through tmux. So it also ends the
// processes that a killed holder left behind.
func (r *Runtime) Destroy(_ context.Context, id string) error {
	s, err := r.server(id)
	if err != nil {
		return err
	}
	r.controls.drop(id)
	EndProcesses(string(s.holder.Folder))
	return errors.Join(
		r.socketsOf(id).removeSpares(),
		s.holder.Folder.Clean(),
		os.RemoveAll(s.holder.Socket),
		os.RemoveAll(s.controllerSocket),
		os.RemoveAll(s.socket), // This goes last, because List finds the session by it.
	)
}

// EndProcesses closes the terminal of the session with this folder, and ends all of its processes.
// It works even if the folder and the sockets have been deleted.
func EndProcesses(folder string) {
	closeTerminal := func(pids []int) {
		process.HangUp(pids)
		// tmux ignores SIGHUP, so its own processes get SIGTERM as well.
		process.Terminate(slices.DeleteFunc(pids, func(pid int) bool { return process.Getenv(pid, tapVariable) == "" }))
	}
	process.EndWith(closeTerminal, process.MarkedFamily(folder).List, destroyGrace)
}
