package harness

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// Worker is a worker in its own process. It shares the installation's home and config, and has its own data folder.
type Worker struct {
	Name  string
	Data  string
	Token string   // by default, a new token of the caller's tenant
	Cores []string // by default, the installation's URL
	Flags []string
	Wrap  []string // a command to run it under, such as ip netns exec NAME
	ID    string   // set once the worker has registered

	a         *Andon
	processes []*Process
}

// StartWorker starts a worker, and waits until it has registered.
func (a *Andon) StartWorker(name string, flags ...string) *Worker {
	a.t.Helper()
	w := a.InstallWorker(name, flags...)
	w.Restart()
	return w
}

// InstallWorker is StartWorker without starting the process. Set the worker's fields, and then call Restart.
func (a *Andon) InstallWorker(name string, flags ...string) *Worker {
	w := &Worker{a: a, Name: name, Data: a.Path("w-" + name), Cores: []string{a.URL}, Flags: flags}
	a.t.Cleanup(w.cleanUp)
	return w
}

// Spawn starts a worker process, even if another one is running. It does not wait for it to register.
func (w *Worker) Spawn() *Process {
	w.a.t.Helper()
	if w.Token == "" {
		w.Token = w.a.NewToken("worker-"+w.Name, api.WorkerRole, "").Token
	}
	argv := slices.Concat(w.Wrap, []string{w.a.binary, "worker", "--json", "--name", w.Name, "--data", w.Data, "--core", strings.Join(w.Cores, ",")}, w.Flags)
	cmd := w.a.Program(argv[0], argv[1:]...)
	cmd.Env = append(cmd.Env, client.TokenVariable+"="+w.Token)
	w.processes = append(w.processes, w.a.spawn(cmd))
	return w.Process()
}

// Restart kills the worker if it is running, starts it, and waits until it has registered.
func (w *Worker) Restart() {
	w.a.t.Helper()
	w.Kill()
	process := w.Spawn()
	process.AwaitOutput("}\n")
	var registered struct{ ID string }
	require.NoError(w.a.t, json.Unmarshal([]byte(process.Stdout()), &registered), process.Stderr())
	w.ID = registered.ID
}

// Process returns the process that was started last.
func (w *Worker) Process() *Process { return w.processes[len(w.processes)-1] }

// Kill sends SIGKILL to each of the worker's processes. Its sessions keep running.
func (w *Worker) Kill() {
	for _, process := range w.processes {
		process.kill()
	}
}

// Pause freezes the worker's process until Resume.
func (w *Worker) Pause() { w.Process().Signal(syscall.SIGSTOP) }

func (w *Worker) Resume() { w.Process().Signal(syscall.SIGCONT) }

// Get fetches the worker's present state from the core.
func (w *Worker) Get() api.Worker {
	w.a.t.Helper()
	workers, err := w.a.Client.Workers(w.a.Context())
	require.NoError(w.a.t, err)
	at := slices.IndexFunc(workers, func(listed api.Worker) bool { return listed.ID == w.ID })
	require.GreaterOrEqual(w.a.t, at, 0, "worker %s is not listed", w.ID)
	return workers[at]
}

// AwaitOnline waits until the core lists the worker as online, or as offline if online is false.
func (w *Worker) AwaitOnline(online bool) {
	w.a.t.Helper()
	w.a.Await("worker "+w.Name+" to connect or disconnect", func() bool { return w.Get().Online == online })
}

// Tmux returns the tmux server of one of the worker's sessions.
func (w *Worker) Tmux(s *Session) Tmux {
	return Tmux{a: w.a, socket: filepath.Join(w.Data, "run", s.ID+".tmux")}
}

// cleanUp ends the worker and its sessions without a core, since the test may have left the core in any state.
// Killing a tmux server is enough: a holder ends its programs when its terminal closes.
func (w *Worker) cleanUp() {
	w.Kill()
	sockets, _ := filepath.Glob(filepath.Join(w.Data, "run", "*.tmux")) // The pattern is valid.
	for _, socket := range sockets {
		_ = exec.Command("tmux", "-S", socket, "kill-server").Run() // Some of the servers have already ended.
	}
	for i, process := range w.processes {
		if w.a.t.Failed() {
			w.a.t.Logf("output of worker %s, process %d:\n%s%s", w.Name, i+1, process.Stdout(), process.Stderr())
		}
	}
}
