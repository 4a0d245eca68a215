package microvm

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/holder"
	"github.com/andon/andon/internal/lib/process"
	"github.com/andon/andon/internal/sandbox"
	"github.com/andon/andon/internal/sandbox/engine"
)

// testTimeout is how long one test may take. Only a broken test takes that long.
const testTimeout = 5 * time.Minute

// sharedCache is a cache folder that all tests share.
var sharedCache string

func TestMain(m *testing.M) {
	relayVsockIfInit()
	sandbox.RunIfAsked(&Definition)
	runStandInIfAsked()
	holder.RunIfAsked()
	sandbox.RunIfAsked(&Definition)
	kvmDevice = os.DevNull // Only stand-ins are asked for KVM.
	var err error
	sharedCache, err = os.MkdirTemp("", "andon")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(sharedCache)
	m.Run()
}

// fixture is one sandbox, whose settings a test can change before starting it.
type fixture struct {
	Engine
	engine.Sandbox
	t     *testing.T
	ctx   context.Context
	dir   string
	steps []string
}

// newFixture returns a fixture with an image that only a stand-in can boot.
func newFixture(t *testing.T) *fixture {
	t.Helper()
	dir, err := os.MkdirTemp("", "andon, ") //nolint:usetesting // t.TempDir is too long to hold a socket
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
	f := &fixture{t: t, ctx: ctx, dir: dir}
	f.config = Config{Hypervisor: hypervisorQEMU, Accelerator: acceleratorTCG, DiskGiB: 1}
	f.Sandbox = engine.Sandbox{
		Name: "test", TTY: true, Folder: dir + "/sandbox", Cache: dir + "/cache", Socket: dir + "/s",
		SandboxSettings: config.SandboxSettings{Image: dir, Offline: true, MemoryMiB: 256, CPUs: 1, Processes: 64, StartLimitSeconds: int(testTimeout.Seconds())},
	}
	for _, name := range []string{"vmlinux", "initrd", "root.ext4"} {
		f.write(name, "not one")
	}
	t.Cleanup(func() {
		cancel()
		assert.NoError(t, f.Remove(context.Background(), f.Sandbox))
		assert.NoError(t, os.RemoveAll(dir))
	})
	return f
}

func (f *fixture) write(name, text string) string {
	path := filepath.Join(f.dir, name)
	// A file that another test's child has inherited open for writing can't be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	require.NoError(f.t, os.WriteFile(path, []byte(text), 0o700))
	return path
}

// scriptQEMU replaces QEMU with a shell script. The script can call boot to stand in for a machine that comes up.
func (f *fixture) scriptQEMU(script string) {
	f.config.QEMU = f.write("qemu", fmt.Sprintf("#!/bin/sh\nboot() { printf '%s'; exec cat; }\n%s\n", waitingText+readyText, script))
}

func (f *fixture) start() error {
	return f.Start(f.ctx, f.Sandbox, func(step string) { f.steps = append(f.steps, step) })
}

func (f *fixture) stopReason() string {
	f.t.Helper()
	stopReason, err := f.StopReason(f.ctx, f.Sandbox)
	require.NoError(f.t, err)
	return stopReason
}

func (f *fixture) processes() []int { return process.Marked(f.Folder) }

func (f *fixture) await(what string, condition func() bool) {
	f.t.Helper()
	for !condition() {
		require.NoError(f.t, pause(f.ctx), "gave up waiting for %s", what)
	}
}

// kill ends the hypervisor with no warning.
func (f *fixture) kill() {
	f.await("the hypervisor to die", func() bool {
		for _, pid := range f.processes() {
			_ = syscall.Kill(pid, syscall.SIGKILL) // It may have gone by now.
		}
		return f.stopReason() != ""
	})
}

func (f *fixture) assertNothingRuns() {
	f.t.Helper()
	assert.Empty(f.t, f.processes())
	sockets, _ := filepath.Glob(f.Socket + ".*")
	assert.Empty(f.t, sockets)
}
