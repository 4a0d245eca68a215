// Package holder is the small process that stands between a terminal and a
// session's program, and outlives the worker. It records the output, keeps the
// agent's desk and journal, notes how the program ended, and ends all that it started.
package holder

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/protocol/tty"
	"github.com/andon/andon/internal/holder/host"
	"github.com/andon/andon/internal/lib/process"
	"github.com/andon/andon/internal/sandbox/bridge"
	"github.com/andon/andon/internal/worker/runtime"
)

// Argument is the only argument of our binary when it runs as a holder. The
// session's folder is in process.MarkVariable.
const Argument = "hold"

// shutdownSkew is how much sooner than us a program may get a shutdown's signal.
const shutdownSkew = 200 * time.Millisecond

type holder struct {
	folder    Folder
	launch    launch
	desk      *agent.Controller
	state     *liveState
	recorder  *recorder
	journal   *pacedJournal
	jobOutput *jobOutput // nil unless the run is a job
	local     *host.Local
	site      host.Host      // where the programs run: local, or box
	box       *bridge.Client // nil outside a sandbox
	hangup    chan os.Signal // the terminal or the machine is going away
	stopped   chan struct{}
	stop      func()
	ending    chan struct{} // no more programs may start
	end       func()
}

// RunIfAsked turns this process into a holder if that is what it was started
// as. Then it does not return. With no agents, it can run only shells and plain commands.
func RunIfAsked(agents ...agent.Definition) {
	folder := os.Getenv(process.MarkVariable)
	if folder == "" || !slices.Equal(os.Args[1:], []string{Argument}) {
		return
	}
	if len(agents) == 0 {
		agents = agent.Definitions{tty.Fallback()}
	}
	if err := hold(Folder(folder), agents); err != nil {
		fmt.Fprintln(os.Stderr, "andon:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func hold(folder Folder, agents agent.Definitions) error {
	launch, err := folder.takeLaunch()
	if err != nil {
		return err
	}
	h := &holder{folder: folder, launch: launch, hangup: make(chan os.Signal, 1), stopped: make(chan struct{}), ending: make(chan struct{})}
	h.end = sync.OnceFunc(func() { close(h.ending) })
	h.state, h.stop = newLiveState(launch.Run), sync.OnceFunc(func() { close(h.stopped) })
	signal.Notify(h.hangup, syscall.SIGHUP, syscall.SIGTERM)
	// Between programs we are the foreground job, and Ctrl-C is not meant for us.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTSTP)

	if err := h.open(agents); err != nil {
		end := &api.SessionEnded{Reason: api.Failed, Error: "can't start the session's holder: " + err.Error()}
		return errors.Join(err, folder.saveState(runtime.State{Run: launch.Run, End: end}))
	}

	if end := h.finish(h.run()); end.Reason != api.Lost {
		// The terminal lasts as long as we do, and the worker has yet to save its screen.
		<-h.hangup
	}
	return nil
}

func (h *holder) open(agents agent.Definitions) (err error) {
	h.local, err = host.NewLocal(host.Terminal{}, string(h.folder))
	if err != nil {
		return err
	}
	if h.launch.JobOutput != "" {
		h.jobOutput, err = openJobOutput(h.launch.JobOutput)
		if err != nil {
			return err
		}
	}
	h.site = h.local
	if h.launch.Sandbox.Bridge != nil {
		if err := h.startBridge(); err != nil {
			return err
		}
	}
	h.journal, err = startJournal(h.folder, h.state)
	if err != nil {
		return err
	}
	h.recorder, err = startRecorder(h.folder, h.launch.RecordingLimit, h.state, h.journal)
	if err != nil {
		return err
	}
	h.desk, err = agent.New(h.launch.Agent, h.site, h.journal, agents)
	if err != nil {
		return err
	}
	// The program gets a socket of its own, on which nothing can be approved.
	if err := errors.Join(serve(h.launch.Socket, h.answerWorker), serve(h.launch.DeskSocket, h.answerProgram)); err != nil {
		return err
	}
	return h.folder.saveState(h.state.get())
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
	h.end()
	h.site.End()
}

// finish makes the end known only once no process is left and all output is on disk.
func (h *holder) finish(end outcome) outcome {
	h.endChildren()
	if h.box != nil {
		h.box.Finish()
	}
	if err := h.recorder.drain(); err != nil && end.Reason == api.Exited {
		// The terminal went first, and took the program with it.
		end = outcome{SessionEnded: api.SessionEnded{Reason: api.Lost}}
	}
	if h.jobOutput != nil {
		end = h.finishJob(end)
	}
	h.desk.Close()
	h.journal.tell()
	end.Error = agent.Hide(end.Error, h.launch.Agent.Secrets)
	final := h.state.get()
	final.End, final.Busy = &end.SessionEnded, false
	if end.explanation != nil {
		final.LastOutput = end.explanation.quote(h.launch.Agent.Secrets)
	}
	_ = h.folder.saveState(final) // If this fails, the worker still hears of it from us.
	h.state.update(func(s *runtime.State) { *s = final })
	return end
}
