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

// copyPause is the least time between two copies of a sandbox's work.
const copyPause = time.Second

// startBridge gives the terminal, or a job's output, to a sandbox. The bridge is a
// process of its own because it runs git, and an engine's helpers, through os/exec.
func (h *holder) startBridge() error {
	how := h.launch.Sandbox.Bridge
	h.box = &bridge.Client{Socket: how.Socket, Stopped: h.stopped}
	h.site = h.box
	if len(how.Argv) == 0 {
		h.box.Visitor = string(h.folder)
		return nil
	}
	// We listen for it, so that nobody finds a started run with no socket.
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: how.Socket})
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

	program := host.Program{Argv: how.Argv, Env: append(slices.Clip(how.Env), process.MarkVariable+"="+string(h.folder)), Dir: "/"}
	if h.launch.JobOutput == "" {
		_, err = term.MakeRaw(int(os.Stdin.Fd()))
		if err == nil {
			_, err = h.local.StartWith(program, socket)
		}
		return err
	}
	_, err = h.local.StartWriting(program, h.jobOutput.input, socket)
	return err
}

// enterBox waits until the sandbox is up and has the files.
func (h *holder) enterBox() (end outcome, entered bool) {
	select {
	case err := <-h.box.Attend(func(event api.Payload) { h.desk.Record(event) }):
		if err != nil {
			return failed(err), false
		}
		go h.copyOutAtRest()
		return end, true
	case <-h.stopped:
		end.Reason = api.Stopped
	case <-h.hangup:
		end.Reason = api.Lost
	}
	return end, false
}

// copyOutAtRest saves the work after each turn and whenever the program goes quiet, also while
// no worker runs, in case the sandbox's machine dies.
func (h *holder) copyOutAtRest() {
	var copied int64 // turns
	for _, changed := h.state.watch(); h.launch.JobOutput == ""; time.Sleep(copyPause) {
		select {
		case <-changed:
		case <-h.ending:
			return
		}
		var state runtime.State
		state, changed = h.state.watch()
		if turns := h.journal.turns.Load(); turns != copied || !state.Busy && !h.desk.InTurn() {
			copied = turns
			_ = h.box.Sync(context.Background(), filesync.Turn) // The bridge tells of a failure.
		}
	}
}
