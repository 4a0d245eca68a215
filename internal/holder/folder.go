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

// maxErrorOnFullDisk is how many characters of a run's error are saved if the disk is full.
const maxErrorOnFullDisk = 400

// Folder is the path of a session's folder. The worker and the holder exchange files through it.
type Folder string

// launch is everything that a holder needs to know to start. The worker passes it in a file,
// because it contains secrets, and other users can read the arguments of a process.
type launch struct {
	runtime.Spec
	Endpoints
}

func (l *launch) isJob() bool { return l.JobOutput != "" }

// Endpoints are the sockets that a holder listens on, and the command that reaches its tmux server.
type Endpoints struct {
	// WorkerSocket takes the requests in protocol.go.
	WorkerSocket string `json:"socket"`
	// ControllerSocket takes the calls (api.DeskCall) that the session's own programs make to the agent's controller.
	ControllerSocket string `json:"desk_socket"`
	// TmuxArgv is the start of a command line that reaches the tmux server of the holder's pane.
	TmuxArgv []string `json:"tmux"`
}

func (f Folder) launchFile() string { return filepath.Join(string(f), "launch.json") }
func (f Folder) stateFile() string  { return filepath.Join(string(f), "state.json") }

// cpuLockDir returns the folder where all holders of this data folder keep the lock files of claimCPU.
func (f Folder) cpuLockDir() string { return filepath.Join(string(f), "..", "..", "cache", "cores") }

// Tap returns the path of the "tap", a named pipe (FIFO). The runtime must copy the terminal's output into it, and the
// holder records what it reads from it.
func (f Folder) Tap() string { return filepath.Join(string(f), "tap") }

// Prepare removes the files of the previous run, and creates those that a new holder needs.
func (f Folder) Prepare(spec runtime.Spec, endpoints Endpoints) error {
	content, err := json.Marshal(launch{Spec: spec, Endpoints: endpoints})
	if err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(string(f), 0o700), f.Clean(), f.removeLastRun()); err != nil {
		return err
	}
	if err := f.reserveStateFile(); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(f.launchFile(), content, 0o600), syscall.Mkfifo(f.Tap(), 0o600))
}

// reserveStateFile takes the disk space for the state file now, so that a full disk makes the start
// fail and can't lose a later state.
// The empty state means that no run has started.
func (f Folder) reserveStateFile() error { return os.WriteFile(f.stateFile(), []byte("{}"), 0o600) }

func (f Folder) removeLastRun() error {
	return errors.Join(os.RemoveAll(f.stateFile()), os.RemoveAll(journal.Path(string(f))))
}

// Clean removes the files that only a running holder needs.
func (f Folder) Clean() error {
	return errors.Join(os.RemoveAll(f.launchFile()), os.RemoveAll(f.Tap()))
}

// takeLaunch reads the launch file, and removes it because it contains secrets.
func (f Folder) takeLaunch() (launch, error) {
	var l launch
	content, err := os.ReadFile(f.launchFile())
	if err != nil {
		return l, err
	}
	err = errors.Join(json.Unmarshal(content, &l), os.Remove(f.launchFile()))
	return l, err
}

// LastState returns the state that the latest holder saved. Its Run is 0 if no holder has started.
func (f Folder) LastState() (runtime.State, error) {
	var state runtime.State
	err := jsonfile.Read(f.stateFile(), &state)
	if errors.Is(err, fs.ErrNotExist) {
		return state, nil
	}
	return state, err
}

// saveState writes the state file. It needs no more disk space than Prepare has reserved,
// so a full disk never loses the start of a run or its exit code.
func (f Folder) saveState(state runtime.State) error {
	err := jsonfile.Write(f.stateFile(), state)
	if !disk.IsFull(err) || state.End == nil {
		return err
	}
	// Without its long texts, the state fits in the reserved space.
	end := *state.End
	end.Error = fmt.Sprintf("%.*s", maxErrorOnFullDisk, end.Error)
	state.End = &end
	state.LastOutput = ""
	return jsonfile.Write(f.stateFile(), state)
}
