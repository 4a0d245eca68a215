package harness

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// Restart starts the core on the port that it had, after interrupting it if it still runs.
// The flags are for this run alone.
func (a *Andon) Restart(flags ...string) {
	a.t.Helper()
	if a.core != nil && !a.core.Exited() {
		a.Interrupt()
	}
	listen := "127.0.0.1:0"
	if a.URL != "" {
		listen = strings.TrimPrefix(a.URL, "http://")
	}
	a.core = a.spawn(a.Command(slices.Concat([]string{"serve", "--listen", listen}, a.serveArgs, flags)...))
	a.cores = append(a.cores, a.core)
	a.Await("the core to listen", func() bool {
		require.False(a.t, a.core.Exited(), "the core exited as it started")
		return a.CoreFile().PID == a.core.PID()
	})
	a.Connect()
}

// StartStandby starts another core with the same flags, and a data folder of its own.
func (a *Andon) StartStandby() *Andon {
	a.t.Helper()
	b := *a
	b.Data, b.URL, b.core, b.cores = a.Path("standby"), "", nil, nil
	b.Env = append(slices.Clone(a.Env), "ANDON_DATA="+b.Data)
	a.t.Cleanup(func() {
		b.killLeftovers()
		b.logCores()
	})
	b.Restart()
	return &b
}

// Connect points the harness at the core in core.json. Call it after a command has started one.
func (a *Andon) Connect() {
	a.t.Helper()
	core := a.CoreFile()
	a.URL, a.Token, a.Client = core.URL, core.Token, client.New(core.URL, core.Token)
	require.NoError(a.t, a.Client.Health(a.Context()))
}

// CoreFile reads core.json. It is zero if there is none.
func (a *Andon) CoreFile() (core api.CoreFile) {
	a.t.Helper()
	if data, err := os.ReadFile(filepath.Join(a.Data, api.CoreFileName)); err == nil {
		require.NoError(a.t, json.Unmarshal(data, &core))
	}
	return core
}

// Core is the process that Start or Restart last started.
func (a *Andon) Core() *Process { return a.core }

// Kill is kill -9 for the core.
func (a *Andon) Kill() {
	a.t.Helper()
	a.core.Signal(syscall.SIGKILL)
	a.core.Wait()
}

// Interrupt is Ctrl-C in the core's terminal: it reaches the whole process group. The core must exit cleanly.
func (a *Andon) Interrupt() {
	a.t.Helper()
	require.NoError(a.t, syscall.Kill(-a.core.PID(), syscall.SIGINT))
	require.Zero(a.t, a.core.Wait().Code, "the core's exit code")
}

// cleanUp leaves no process and no file, even if one of its own steps fails the test.
func (a *Andon) cleanUp() {
	defer func() {
		assert.True(a.t, eventually(func() bool { return os.RemoveAll(a.root) == nil }), "can't remove %s", a.root)
	}()
	defer a.logCores()
	defer a.killLeftovers()
	if len(a.sockets()) > 0 {
		a.stopSessions()
	}
}

// stopSessions goes through a core, because only Andon's own stop finds a session's daemons.
func (a *Andon) stopSessions() {
	if a.answeringCore() == 0 {
		if a.core != nil {
			a.core.kill()
		}
		a.URL, a.serveArgs = "", nil
		a.WriteFile(a.Config, "")
		a.Restart()
	}
	a.Connect()
	ctx := a.Context()
	sessions, err := a.Client.Sessions(ctx)
	require.NoError(a.t, err)
	var stops sync.WaitGroup
	for _, session := range sessions {
		if session.Status == api.Ended {
			continue
		}
		stops.Go(func() {
			if _, err := a.Client.Stop(ctx, session.ID); !api.HasCode(err, api.CodeSessionEnded) {
				assert.NoError(a.t, err, "stop %s after the test", session.ID)
			}
		})
	}
	stops.Wait()
}

// answeringCore gives the pid of this installation's running core, or zero.
func (a *Andon) answeringCore() int {
	core := a.CoreFile()
	if core.PID == 0 || syscall.Kill(core.PID, 0) != nil {
		return 0
	}
	if _, err := client.New(core.URL, core.Token).Info(a.Context()); err != nil {
		return 0
	}
	return core.PID
}

func (a *Andon) killLeftovers() {
	if pid := a.answeringCore(); pid != 0 {
		_ = syscall.Kill(pid, syscall.SIGKILL) // a command may have started it
	}
	for _, core := range a.cores {
		core.kill()
	}
	for _, socket := range a.sockets() {
		_ = a.Program("tmux", "-S", socket, "kill-server").Run() // most are gone already
	}
}

func (a *Andon) sockets() []string {
	sockets, _ := filepath.Glob(filepath.Join(a.Data, "run", "*.tmux")) // the pattern is sound
	return sockets
}

func (a *Andon) logCores() {
	if !a.t.Failed() {
		return
	}
	for i, core := range a.cores {
		a.t.Logf("output of core %d:\n%s%s", i+1, core.Stdout(), core.Stderr())
	}
	if log, err := os.ReadFile(filepath.Join(a.Data, "core.log")); err == nil {
		a.t.Logf("core.log:\n%s", log)
	}
}
