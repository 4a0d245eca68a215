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

// Worker is a worker in a process of its own. It has the installation's home and config, and its own data folder.
type Worker struct {
	Name  string
	Data  string
	Token string   // by default a new one, of the caller's tenant
	Cores []string // by default, the installation's URL
	Flags []string
	Wrap  []string // a command to run it under, such as ip netns exec NAME
	ID    string   // set once it has registered

	a     *Andon
	lives []*Process
}

// StartWorker starts a worker, and waits until it has registered.
func (a *Andon) StartWorker(name string, flags ...string) *Worker {
	a.t.Helper()
	w := a.InstallWorker(name, flags...)
	w.Restart()
	return w
}

// InstallWorker is StartWorker without the process.
func (a *Andon) InstallWorker(name string, flags ...string) *Worker {
	w := &Worker{a: a, Name: name, Data: a.Path("w-" + name), Cores: []string{a.URL}, Flags: flags}
	a.t.Cleanup(w.cleanUp)
	return w
}

// Spawn starts a process, whether or not another runs, and does not wait for it.
func (w *Worker) Spawn() *Process {
	w.a.t.Helper()
	if w.Token == "" {
		w.Token = w.a.NewToken("worker-"+w.Name, api.WorkerRole, "").Token
	}
	argv := slices.Concat(w.Wrap, []string{w.a.binary, "worker", "--json", "--name", w.Name, "--data", w.Data, "--core", strings.Join(w.Cores, ",")}, w.Flags)
	cmd := w.a.Program(argv[0], argv[1:]...)
	cmd.Env = append(cmd.Env, client.TokenVariable+"="+w.Token)
	w.lives = append(w.lives, w.a.spawn(cmd))
	return w.Process()
}

// Restart starts the worker, after killing it if it still runs, and waits until it has registered.
func (w *Worker) Restart() {
	w.a.t.Helper()
	w.Kill()
	process := w.Spawn()
	process.AwaitOutput("}\n")
	var registered struct{ ID string }
	require.NoError(w.a.t, json.Unmarshal([]byte(process.Stdout()), &registered), process.Stderr())
	w.ID = registered.ID
}

// Process is the one that was last started.
func (w *Worker) Process() *Process { return w.lives[len(w.lives)-1] }

// Kill is kill -9 for each of its processes. Its sessions go on.
func (w *Worker) Kill() {
	for _, process := range w.lives {
		process.kill()
	}
}

// Pause freezes its process until Resume.
func (w *Worker) Pause()  { w.Process().Signal(syscall.SIGSTOP) }
func (w *Worker) Resume() { w.Process().Signal(syscall.SIGCONT) }

// Now gives the worker as the core lists it.
func (w *Worker) Now() api.Worker {
	w.a.t.Helper()
	workers, err := w.a.Client.Workers(w.a.Context())
	require.NoError(w.a.t, err)
	at := slices.IndexFunc(workers, func(listed api.Worker) bool { return listed.ID == w.ID })
	require.GreaterOrEqual(w.a.t, at, 0, "worker %s is not listed", w.ID)
	return workers[at]
}

// AwaitOnline waits until it is connected, or is not.
func (w *Worker) AwaitOnline(online bool) {
	w.a.t.Helper()
	w.a.Await("worker "+w.Name+" to come or go", func() bool { return w.Now().Online == online })
}

// Tmux is the server of one of its sessions.
func (w *Worker) Tmux(s *Session) Tmux {
	return Tmux{a: w.a, socket: filepath.Join(w.Data, "run", s.ID+".tmux")}
}

// cleanUp needs no core, which the test may have left in any state. A holder ends its programs when its terminal goes.
func (w *Worker) cleanUp() {
	w.Kill()
	sockets, _ := filepath.Glob(filepath.Join(w.Data, "run", "*.tmux")) // the pattern is sound
	for _, socket := range sockets {
		_ = exec.Command("tmux", "-S", socket, "kill-server").Run() // some are gone already
	}
	for i, process := range w.lives {
		if w.a.t.Failed() {
			w.a.t.Logf("output of worker %s, life %d:\n%s%s", w.Name, i+1, process.Stdout(), process.Stderr())
		}
	}
}
