//go:build heavy

//nolint:thelper // The functions that are passed to onEach are tests, not helpers.
package engines

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness/rig"
	"github.com/andon/andon/internal/sandbox/engine"
)

func TestAConsoleTakesKeysSizesAndSignalsAndCanBeOpenedAgain(t *testing.T) {
	onEach(t, func(t *testing.T, r rig.Rig) {
		f := newFixture(t, r, rig.Busybox).mustStart()
		require.NoError(t, f.engine.Probe(f.ctx))
		require.NoError(t, f.console().Close())
		console := f.console()

		// By default Docker would hold back Ctrl-P, and would detach if Ctrl-Q followed.
		f.send(console, "echo ready; head -c 1 | od -An -tx1; head -c 2 | od -An -tx1\n")
		f.readUntil(console, "ready")
		f.send(console, "\x10")
		f.readUntil(console, "10")
		f.send(console, "\x10\x11")
		f.readUntil(console, "10 11")

		require.NoError(t, console.Resize(f.ctx, api.Size{Cols: 101, Rows: 37}))
		f.send(console, `until [ "$(stty size)" = "37 101" ]; do sleep 0.1; done; echo resized`+"\n")
		f.readUntil(console, "resized")

		require.NoError(t, f.engine.Signal(f.ctx, f.Sandbox, "SIGUSR1"))
		f.readUntil(console, "got USR1")
	})
}

func TestASandboxWithNoTerminalShowsItsOutput(t *testing.T) {
	onEach(t, func(t *testing.T, r rig.Rig) {
		f := newFixture(t, r, rig.Busybox)
		f.TTY = false
		console := f.mustStart().console()
		f.readUntil(console, "the guest is up")
		require.NoError(t, f.engine.Signal(f.ctx, f.Sandbox, "SIGUSR1"))
		f.readUntil(console, "got USR1")
		assert.ErrorIs(t, console.Resize(f.ctx, api.Size{Cols: 80, Rows: 24}), errors.ErrUnsupported)
	})
}

func TestAStoppedSandboxRestartsWithItsFilesAndRemovalLeavesNothing(t *testing.T) {
	onEach(t, func(t *testing.T, r rig.Rig) {
		f := newFixture(t, r, rig.NonRoot).mustStart().mustStart()
		assert.Equal(t, "1000", f.shell("echo kept >/andon/work && id -u"))

		console := f.console()
		f.send(console, "exit\n")
		_, _ = io.Copy(io.Discard, console) // The console ends with or without an error.
		assert.Contains(t, f.awaitStopReason(), "code 7")

		f.mustStart()
		assert.Equal(t, "kept", f.shell("cat /andon/work"))
		fate, err := f.engine.StopReason(f.ctx, f.Sandbox)
		require.NoError(t, err)
		assert.Empty(t, fate)

		require.NoError(t, f.engine.Remove(f.ctx, f.Sandbox))
		assert.Empty(t, r.Sandboxes(t, f.ID))
		_, err = f.engine.StopReason(f.ctx, f.Sandbox)
		assert.ErrorIs(t, err, engine.ErrGone)
	})
}

func TestASandboxHasNoPrivilegesAndOnlyTheMountsThatTheConfigNames(t *testing.T) {
	onEach(t, func(t *testing.T, r rig.Rig) {
		shown := filepath.Dir(writeFile(t, "note", "shown"))
		source := map[string]string{"docker": "source", "kubernetes": "host_path"}[r.Runtime]
		f := newFixture(t, r, rig.Busybox, "memory_mib = 200", "cpus = 0.5", "processes = 300",
			fmt.Sprintf(`mounts = [{%[1]s = %[2]q, target = "/read"}, {%[1]s = %[2]q, target = "/write", writable = true}]`, source, shown)).mustStart()

		status := f.shell("cat /proc/1/status")
		for _, line := range []string{"CapEff:\t0000000000000000", "CapBnd:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2"} {
			assert.Contains(t, status, line)
		}
		assert.Equal(t, "209715200\n50000", f.shell("cd /sys/fs/cgroup; cat memory/memory.limit_in_bytes cpu/cpu.cfs_quota_us"))
		if r.Runtime == "docker" {
			assert.Equal(t, "300", f.shell("cat /sys/fs/cgroup/pids/pids.max"))
		}

		points := f.shell(`cut -d ' ' -f 2 /proc/mounts | grep -Ev '^/(proc|sys|dev|etc/(hosts|hostname|resolv.conf)$|andon|$)' | sort`)
		assert.Equal(t, []string{"/read", "/write"}, strings.Fields(points), "with no engine socket and no service account")
		assert.Equal(t, "shown", f.shell("cat /read/note"))
		assert.Contains(t, f.shell("touch /read/new"), "Read-only")
		assert.Empty(t, f.shell("touch /write/new"))
		assert.FileExists(t, filepath.Join(shown, "new"))
	})
}

func TestAnotherOwnersSandboxIsNeverTouched(t *testing.T) {
	onEach(t, func(t *testing.T, r rig.Rig) {
		theirs := newFixture(t, r, rig.Busybox).mustStart()
		ours := theirs.Sandbox
		ours.Owner = "another"

		assert.ErrorContains(t, theirs.engine.Start(theirs.ctx, ours, func(string) {}), "is not ours")
		assert.ErrorIs(t, theirs.engine.Signal(theirs.ctx, ours, "SIGTERM"), engine.ErrGone)
		_, err := theirs.engine.Console(theirs.ctx, ours)
		assert.ErrorIs(t, err, engine.ErrGone)
		_, err = theirs.engine.Dial(theirs.ctx, ours)
		assert.ErrorIs(t, err, engine.ErrGone)
		assert.NoError(t, theirs.engine.Remove(theirs.ctx, ours))

		assert.Equal(t, "alive", theirs.shell("echo alive"))
	})
}

func TestAnOutOfMemoryKillIsNamed(t *testing.T) {
	onEach(t, func(t *testing.T, r rig.Rig) {
		f := newFixture(t, r, rig.Busybox, "memory_mib = 64")
		greedy := "#!/bin/sh\n" + `[ "$1" = guest-dial ] && exec sh
			until [ -e /andon/go ]; do sleep 0.1; done
			exec awk 'BEGIN { s = "x"; while (1) s = s s }'`
		require.NoError(t, os.WriteFile(f.Guest, []byte(greedy), 0o600))
		stream, err := f.mustStart().engine.Dial(f.ctx, f.Sandbox)
		require.NoError(t, err)
		defer stream.Close()
		f.send(stream, "touch /andon/go\n")
		assert.Contains(t, f.awaitStopReason(), "ran out of memory at 64 MiB")
	})
}

func TestAnImageThatLacksAndonIsNamedWhenThereIsNoGuestToDeliver(t *testing.T) {
	onEach(t, func(t *testing.T, r rig.Rig) {
		f := newFixture(t, r, rig.Busybox)
		f.Guest = ""
		f.mustRefuse("has no andon on its PATH")
	})
}

func TestASessionWithNoImageIsToldHowToNameOne(t *testing.T) {
	onEach(t, func(t *testing.T, r rig.Rig) { newFixture(t, r, "").mustRefuse("has no image", "--image") })
}
