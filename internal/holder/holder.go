// Package holder is the small process that runs in a session's tmux pane, and keeps running when the worker
// exits. It starts the session's programs, and records their output. It runs the agent's controller, which
// keeps the agent's messages and turn, and it writes the run's events to the journal. When the run ends, it
// ends every process of the session.
//
// Start reading at runHolder in this file, and then run.go. protocol.go defines what a worker can ask of
// a holder. Client and Folder.Prepare run in the worker, and the rest runs in the holder.
package holder

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/protocol/tty"
	"github.com/andon/andon/internal/holder/host"
	"github.com/andon/andon/internal/lib/process"
	"github.com/andon/andon/internal/sandbox/bridge"
	"github.com/andon/andon/internal/worker/runtime"
)

// Argument is the only argument of the andon binary when it runs as a holder.
// The session's folder is in the environment variable process.MarkVariable.
const Argument = "hold"

// holder is one run of a session or a job.
type holder struct {
	folder     Folder
	launch     launch
	controller *agent.Controller
	state      *liveState
	recorder   *recorder
	journal    *batchedJournal
	jobOutput  *jobOutput // nil unless the run is a job

	// host is where the session's programs run. It equals the field sandbox if that is set,
	// and otherwise the field local.
	host    host.Host
	local   *host.Local
	sandbox *bridge.Client

	// hangup receives a signal when the terminal closes or the machine shuts down.
	hangup chan os.Signal
	// stopRequested is closed by requestStop, when the worker asks for the run to end.
	stopRequested chan struct{}
	requestStop   func()
	// ending is closed by beginEnding. No program may be started after that.
	ending      chan struct{}
	beginEnding func()
}

// RunIfAsked runs the holder and exits, if this process was started as a holder. Otherwise it returns at once.
// With no agents, the holder can run only shells and plain commands.
func RunIfAsked(agents ...agent.Definition) {
	folder := os.Getenv(process.MarkVariable)
	if folder == "" || !slices.Equal(os.Args[1:], []string{Argument}) {
		return
	}
	if len(agents) == 0 {
		agents = agent.Definitions{tty.Fallback()}
	}
	if err := runHolder(Folder(folder), agents); err != nil {
		fmt.Fprintln(os.Stderr, "andon:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func runHolder(folder Folder, agents agent.Definitions) error {
	launch, err := folder.takeLaunch()
	if err != nil {
		return err
	}
	h := newHolder(folder, launch)
	signal.Notify(h.hangup, syscall.SIGHUP, syscall.SIGTERM)
	// Between two programs the holder is the terminal's foreground job, and Ctrl-C must not kill it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTSTP)

	if err := h.open(agents); err != nil {
		end := &api.SessionEnded{Reason: api.Failed, Error: "can't start the session's holder: " + err.Error()}
		return errors.Join(err, folder.saveState(runtime.State{Run: launch.Run, End: end}))
	}

	end := h.finish(h.run())
	if end.Reason != api.Lost {
		// tmux closes the terminal when the holder exits, and the worker still has to save the last screen.
		<-h.hangup
	}
	return nil
}

func newHolder(folder Folder, launch launch) *holder {
	h := &holder{
		folder:        folder,
		launch:        launch,
		state:         newLiveState(launch.Run),
		hangup:        make(chan os.Signal, 1),
		stopRequested: make(chan struct{}),
		ending:        make(chan struct{}),
	}
	h.requestStop = sync.OnceFunc(func() { close(h.stopRequested) })
	h.beginEnding = sync.OnceFunc(func() { close(h.ending) })
	return h
}

// open starts everything except the session's programs. Its last step saves the state file,
// which tells the worker that the holder is ready for requests.
func (h *holder) open(agents agent.Definitions) (err error) {
	h.local, err = host.NewLocal(host.Terminal{}, string(h.folder))
	if err != nil {
		return err
	}
	if h.launch.isJob() {
		h.jobOutput, err = openJobOutput(h.launch.JobOutput)
		if err != nil {
			return err
		}
	}
	h.host = h.local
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
	h.controller, err = agent.New(h.launch.Agent, h.host, h.journal, agents)
	if err != nil {
		return err
	}
	// The session's programs get a separate socket, so that they can't approve their own tool calls.
	err = errors.Join(
		serve(h.launch.WorkerSocket, h.handleWorkerRequest),
		serve(h.launch.ControllerSocket, h.handleProgramCall),
	)
	if err != nil {
		return err
	}
	return h.folder.saveState(h.state.get())
}

// endPrograms ends every process of the run, and keeps new ones from starting.
func (h *holder) endPrograms() {
	h.beginEnding()
	h.host.End()
}

// finish cleans up, and returns the final outcome. It reports the end of the run
// to the worker only after every process has exited and all output is on disk.
func (h *holder) finish(end outcome) outcome {
	h.endPrograms()
	if h.sandbox != nil {
		h.sandbox.Finish()
	}
	if err := h.recorder.drain(); err != nil && end.Reason == api.Exited {
		// The terminal closed first, and that is why the program exited.
		end = endedAs(api.Lost)
	}
	if h.jobOutput != nil {
		end = h.finishJob(end)
	}
	h.controller.Close()
	h.journal.reportLength()

	end.Error = agent.HideSecrets(end.Error, h.launch.Agent.Secrets)
	final := h.state.get()
	final.End = &end.SessionEnded
	final.Busy = false
	if end.output != nil {
		final.LastOutput = end.output.quote(h.launch.Agent.Secrets)
	}
	_ = h.folder.saveState(final) // If this fails, the worker still gets the state over the socket.
	h.state.update(func(s *runtime.State) { *s = final })
	return end
}
