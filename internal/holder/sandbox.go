package holder

import (
	"context"
	"net"
	"os"
	"slices"
	"time"

	"golang.org/x/term"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/host"
	"github.com/andon/andon/internal/lib/process"
	"github.com/andon/andon/internal/sandbox/bridge"
	"github.com/andon/andon/internal/sandbox/filesync"
	"github.com/andon/andon/internal/worker/runtime"
)

// minSyncInterval is the least time between two background syncs of a sandbox's files.
const minSyncInterval = time.Second

// startBridge starts the process that connects the terminal, or a job's output, to a sandbox.
// The bridge can't be part of the holder: it runs git and an engine's tools with os/exec,
// and host.Local would reap those children before os/exec could wait for them.
func (h *holder) startBridge() error {
	spec := h.launch.Sandbox.Bridge
	h.sandbox = &bridge.Client{Socket: spec.Socket, Stopped: h.stopRequested}
	h.host = h.sandbox
	if len(spec.Argv) == 0 {
		// This is a job in the sandbox of another run, whose bridge is already running.
		h.sandbox.JobMark = string(h.folder)
		return nil
	}
	// The holder creates the bridge's socket, so that it exists as soon as the run counts as started.
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: spec.Socket})
	if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false)
	defer listener.Close()
	socket, err := listener.File()
	if err != nil {
		return err
	}
	defer socket.Close()

	env := append(slices.Clip(spec.Env), process.MarkVariable+"="+string(h.folder))
	program := host.Program{Argv: spec.Argv, Env: env, Dir: "/"}
	if h.launch.isJob() {
		_, err = h.local.StartWriting(program, h.jobOutput.writeEnd, socket)
		return err
	}
	if _, err := term.MakeRaw(int(os.Stdin.Fd())); err != nil {
		return err
	}
	_, err = h.local.StartWith(program, socket)
	return err
}

// awaitSandbox waits until the sandbox is up and has the files. If the sandbox does not get that far, end says why.
func (h *holder) awaitSandbox() (end outcome, ready bool) {
	started := h.sandbox.RecordStatus(func(event api.Payload) { h.controller.Record(event) })
	select {
	case err := <-started:
		if err != nil {
			return failed(err), false
		}
		if !h.launch.isJob() {
			go h.syncWhenIdle()
		}
		return outcome{}, true
	case <-h.stopRequested:
		return endedAs(api.Stopped), false
	case <-h.hangup:
		return endedAs(api.Lost), false
	}
}

// syncWhenIdle copies the work out of the sandbox after each turn, and whenever the program goes quiet.
// It needs no worker, so little is lost if the sandbox's machine dies while the worker is down.
func (h *holder) syncWhenIdle() {
	var syncedTurns int64
	_, changed := h.state.watch()
	for {
		select {
		case <-changed:
		case <-h.ending:
			return
		}
		var state runtime.State
		state, changed = h.state.watch()
		turns := h.journal.finishedTurns.Load()
		if turns != syncedTurns || !state.Busy && !h.controller.InTurn() {
			syncedTurns = turns
			_ = h.sandbox.Sync(context.Background(), filesync.DepthTurn) // The bridge reports a failure itself.
		}
		time.Sleep(minSyncInterval)
	}
}
