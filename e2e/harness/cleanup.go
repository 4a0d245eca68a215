package harness

import (
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// cleanUp ends an installation's processes and deletes its files. The steps are deferred so that
// each one runs even if an earlier one fails the test.
func cleanUp(a *Andon) {
	defer func() {
		assert.True(a.t, eventually(func() bool { return os.RemoveAll(a.root) == nil }), "can't remove %s", a.root)
	}()
	defer logCores(a)
	defer killLeftovers(a)
	if len(tmuxSockets(a)) > 0 {
		stopSessions(a)
	}
}

// stopSessions stops every session through a core, which it starts if there is none.
// Only Andon's own stop finds the daemons that a session has started.
func stopSessions(a *Andon) {
	if runningCorePID(a) == 0 {
		if a.core != nil {
			a.core.kill()
		}
		a.URL = ""
		a.serveArgs = nil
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

// runningCorePID returns the process id of the installation's core, or zero if no core answers.
func runningCorePID(a *Andon) int {
	core := a.CoreFile()
	if core.PID == 0 || syscall.Kill(core.PID, 0) != nil {
		return 0
	}
	if _, err := client.New(core.URL, core.Token).Info(a.Context()); err != nil {
		return 0
	}
	return core.PID
}

// killLeftovers kills every core and every tmux server of the installation.
func killLeftovers(a *Andon) {
	if pid := runningCorePID(a); pid != 0 {
		_ = syscall.Kill(pid, syscall.SIGKILL) // A command may have started this core, so it is not in a.cores.
	}
	for _, core := range a.cores {
		core.kill()
	}
	for _, socket := range tmuxSockets(a) {
		_ = a.Program("tmux", "-S", socket, "kill-server").Run() // Most of the servers have already ended.
	}
}

func tmuxSockets(a *Andon) []string {
	sockets, _ := filepath.Glob(filepath.Join(a.Data, "run", "*.tmux")) // The pattern is valid.
	return sockets
}

// logCores logs the output of every core if the test has failed.
func logCores(a *Andon) {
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
