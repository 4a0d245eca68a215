package holder

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/andon/andon/internal/holder/journal"
	"github.com/andon/andon/internal/lib/disk"
	"github.com/andon/andon/internal/lib/jsonfile"
	"github.com/andon/andon/internal/worker/runtime"
)

// Folder is a session's folder, through which a worker and a holder meet.
type Folder string

// launch is what a holder is told. It comes in a file, as the environment
// holds secrets and an argv is public.
type launch struct {
	runtime.Spec
	Place
}

// Place is where a holder finds itself.
type Place struct {
	Socket     string   `json:"socket"`      // for the worker
	DeskSocket string   `json:"desk_socket"` // for the program
	Tmux       []string `json:"tmux"`        // the start of an argv that reaches the server of its pane
}

func (f Folder) launchFile() string { return filepath.Join(string(f), "launch.json") }
func (f Folder) stateFile() string  { return filepath.Join(string(f), "state.json") }

// cores is where the agents of all sessions beside this one share out the CPU's cores.
func (f Folder) cores() string { return filepath.Join(string(f), "..", "..", "cache", "cores") }

// Tap is the FIFO into which the terminal's output must be copied.
func (f Folder) Tap() string { return filepath.Join(string(f), "tap") }

// Prepare readies the folder for a holder.
func (f Folder) Prepare(spec runtime.Spec, place Place) error {
	text, err := json.Marshal(launch{spec, place})
	if err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(string(f), 0o700), f.Clean(), f.forgetLastRun()); err != nil {
		return err
	}
	if err := f.reserveState(); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(f.launchFile(), text, 0o600), syscall.Mkfifo(f.Tap(), 0o600))
}

// reserveState takes the disk space for the holder's states now, while a failure can still refuse the start.
// The empty state reads as that of no run.
func (f Folder) reserveState() error { return os.WriteFile(f.stateFile(), []byte("{}"), 0o600) }

func (f Folder) forgetLastRun() error {
	return errors.Join(os.RemoveAll(f.stateFile()), os.RemoveAll(journal.Path(string(f))))
}

// Clean removes what only a running holder needs.
func (f Folder) Clean() error {
	return errors.Join(os.RemoveAll(f.launchFile()), os.RemoveAll(f.Tap()))
}

func (f Folder) takeLaunch() (l launch, err error) {
	text, err := os.ReadFile(f.launchFile())
	if err != nil {
		return l, err
	}
	return l, errors.Join(json.Unmarshal(text, &l), os.Remove(f.launchFile()))
}

// LastState reads what the latest holder left. Its Run is 0 if there was none.
func (f Folder) LastState() (state runtime.State, err error) {
	text, err := os.ReadFile(f.stateFile())
	if errors.Is(err, fs.ErrNotExist) {
		return state, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &state)
	}
	return state, err
}

// saveState needs no more disk space than Prepare has reserved, so that a run's start and exit code are never lost.
func (f Folder) saveState(state runtime.State) error {
	err := f.writeState(state)
	if disk.IsFull(err) && state.End != nil {
		// Without its long texts, it fits in the reserved space.
		end := *state.End
		end.Error = fmt.Sprintf("%.400s", end.Error)
		state.End, state.LastOutput = &end, ""
		return f.writeState(state)
	}
	return err
}

func (f Folder) writeState(state runtime.State) error {
	return jsonfile.Write(f.stateFile(), state)
}
