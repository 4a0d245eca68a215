// Package holder is the small process that stands between a terminal and a
// session's program, and outlives the worker. It records the output, notes how
// the program ended, and ends all that the program started.
package holder

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/process"
	"github.com/andon/andon/internal/worker/runtime"
)

// Argument is the only argument of our binary when it runs as a holder. The
// session's folder is in process.MarkVariable.
const Argument = "hold"

const (
	// stopGrace is how long a program gets to clean up before it is killed.
	stopGrace  = 3 * time.Second
	setupLimit = 30 * time.Minute
	// A program that fails within earlyExit is taken not to have started.
	earlyExit = 2 * time.Second
	// shutdownSkew is how much sooner than us a program may get a shutdown's signal.
	shutdownSkew = 200 * time.Millisecond
)

type holder struct {
	folder   Folder
	spec     runtime.Spec
	state    *liveState
	recorder *recorder
	children *children
	hangup   chan os.Signal // the terminal or the machine is going away
	stopped  chan struct{}
	stop     func()
}

// RunIfAsked turns this process into a holder if that is what it was started
// as. Then it does not return.
func RunIfAsked() {
	folder := os.Getenv(process.MarkVariable)
	if folder == "" || !slices.Equal(os.Args[1:], []string{Argument}) {
		return
	}
	if err := hold(Folder(folder)); err != nil {
		fmt.Fprintln(os.Stderr, "andon:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func hold(folder Folder) error {
	launch, err := folder.takeLaunch()
	if err != nil {
		return err
	}
	h := &holder{folder: folder, spec: launch.Spec, hangup: make(chan os.Signal, 1), stopped: make(chan struct{})}
	h.state, h.stop = newLiveState(launch.Run), sync.OnceFunc(func() { close(h.stopped) })
	signal.Notify(h.hangup, syscall.SIGHUP, syscall.SIGTERM)
	// Between programs we are the foreground job, and Ctrl-C is not meant for us.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTSTP)

	listener, err := h.open(launch.Socket)
	if err != nil {
		end := &api.SessionEnded{Reason: api.Failed, Error: "can't start the session's holder: " + err.Error()}
		return errors.Join(err, folder.saveState(runtime.State{Run: launch.Run, End: end}))
	}
	defer listener.Close()
	go h.serve(listener)

	if end := h.finish(h.run()); end.Reason != api.Lost {
		// The terminal lasts as long as we do, and the worker has yet to save its screen.
		<-h.hangup
	}
	return nil
}

func (h *holder) open(socket string) (_ net.Listener, err error) {
	if h.children, err = watchChildren(); err != nil {
		return nil, err
	}
	if h.recorder, err = startRecorder(h.folder, h.spec.RecordingLimit, h.state); err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	return listener, errors.Join(os.Chmod(socket, 0o600), h.folder.saveState(h.state.get()))
}

// outcome is how a run ended, and whether its last output explains that.
type outcome struct {
	api.SessionEnded
	quote bool
}

func (h *holder) run() outcome {
	if h.spec.Setup != "" {
		fmt.Printf("\x1b[2m$ %s\x1b[0m\n", h.spec.Setup)
		end := h.supervise([]string{"/bin/sh", "-c", h.spec.Setup}, time.After(setupLimit), func() {})
		if end.Reason != api.Exited {
			return outcome{SessionEnded: end}
		}
		if *end.ExitCode != 0 {
			end.Reason, end.Error = api.Failed, fmt.Sprintf("the repo's setup exited with %d; mend it, then resume the session", *end.ExitCode)
			return outcome{end, true}
		}
	}
	began := time.Now()
	end := h.supervise(h.spec.Argv, nil, func() {
		// The next run must know not to repeat the setup. If it can't, that is all it costs.
		_ = h.folder.saveState(h.state.update(func(s *runtime.State) { s.Began = true }))
		go func() {
			awaitRawMode(readyAnyway)
			h.state.update(func(s *runtime.State) { s.Ready = true })
		}()
	})
	if end.Reason == api.Exited && *end.ExitCode != 0 && time.Since(began) < earlyExit {
		end.Error = fmt.Sprintf("%s exited with %d as soon as it started", h.spec.Argv[0], *end.ExitCode)
		return outcome{end, true}
	}
	return outcome{SessionEnded: end}
}

// supervise runs a program as the terminal's foreground job, until something ends it.
func (h *holder) supervise(argv []string, deadline <-chan time.Time, started func()) api.SessionEnded {
	env := append(slices.Clip(h.spec.Env), "TERM="+os.Getenv("TERM"), process.MarkVariable+"="+string(h.folder))
	exit, err := h.children.start(argv, h.spec.Dir, env)
	if err != nil {
		return api.SessionEnded{Reason: api.Failed, Error: err.Error()}
	}
	started()
	select {
	case code := <-exit:
		if code > signalBase && h.hangsUpWithin(shutdownSkew) {
			return api.SessionEnded{Reason: api.Lost}
		}
		return api.SessionEnded{Reason: api.Exited, ExitCode: &code}
	case <-h.stopped:
		h.endChildren()
		select {
		case code := <-exit:
			return api.SessionEnded{Reason: api.Stopped, ExitCode: &code}
		case <-time.After(time.Second):
			return api.SessionEnded{Reason: api.Stopped}
		}
	case <-deadline:
		return api.SessionEnded{Reason: api.Failed, Error: fmt.Sprintf("the repo's setup did not finish in %v", setupLimit)}
	case <-h.hangup:
		return api.SessionEnded{Reason: api.Lost}
	}
}

func (h *holder) hangsUpWithin(wait time.Duration) bool {
	select {
	case <-h.hangup:
		return true
	case <-time.After(wait):
		return false
	}
}

func (h *holder) endChildren() {
	process.End(func() []int { return process.Descendants(string(h.folder)) }, stopGrace)
}

// finish makes the end known only once no process is left and all output is on disk.
func (h *holder) finish(end outcome) outcome {
	h.endChildren()
	if err := h.recorder.drain(); err != nil && end.Reason == api.Exited {
		// The terminal went first, and took the program with it.
		end = outcome{SessionEnded: api.SessionEnded{Reason: api.Lost}}
	}
	final := h.state.get()
	final.End, final.Busy = &end.SessionEnded, false
	if end.quote {
		final.LastOutput = quote(h.recorder.lastOutput(), h.spec.Secrets)
	}
	_ = h.folder.saveState(final) // On a full disk the worker still hears of it from us.
	h.state.update(func(s *runtime.State) { *s = final })
	return end
}
