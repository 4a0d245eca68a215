package harness

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// Restart starts the core, on the same port as before. If the core is running, Restart interrupts it first.
// The flags are added to andon serve for this run only.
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

// StartStandby starts another core with the same flags and its own data folder.
// It returns a copy of the installation that uses that core.
func (a *Andon) StartStandby() *Andon {
	a.t.Helper()
	b := *a
	b.Data = a.Path("standby")
	b.URL = ""
	b.core = nil
	b.cores = nil
	b.Env = append(slices.Clone(a.Env), "ANDON_DATA="+b.Data)
	a.t.Cleanup(func() {
		killLeftovers(&b)
		logCores(&b)
	})
	b.Restart()
	return &b
}

// Connect sets URL, Token and Client from core.json. Call it after a command has started a core.
func (a *Andon) Connect() {
	a.t.Helper()
	core := a.CoreFile()
	a.URL = core.URL
	a.Token = core.Token
	a.Client = client.New(core.URL, core.Token)
	require.NoError(a.t, a.Client.Health(a.Context()))
}

// CoreFile reads core.json. It returns the zero value if there is no such file.
func (a *Andon) CoreFile() (core api.CoreFile) {
	a.t.Helper()
	if data, err := os.ReadFile(filepath.Join(a.Data, api.CoreFileName)); err == nil {
		require.NoError(a.t, json.Unmarshal(data, &core))
	}
	return core
}

// Core returns the process that Start or Restart started last.
func (a *Andon) Core() *Process { return a.core }

// Kill sends SIGKILL to the core, and waits for it to end.
func (a *Andon) Kill() {
	a.t.Helper()
	a.core.Signal(syscall.SIGKILL)
	a.core.Wait()
}

// Interrupt sends SIGINT to the core's whole process group, as Ctrl-C in its terminal would.
// It requires that the core exits with the code 0.
func (a *Andon) Interrupt() {
	a.t.Helper()
	require.NoError(a.t, syscall.Kill(-a.core.PID(), syscall.SIGINT))
	require.Zero(a.t, a.core.Wait().Code, "the core's exit code")
}
