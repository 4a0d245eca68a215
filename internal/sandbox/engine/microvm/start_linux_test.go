package microvm

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/internal/sandbox/engine"
)

// In these tests a script stands in for the hypervisor.

func TestWhatIsMissingIsNamed(t *testing.T) {
	for want, breakSetting := range map[string]func(*fixture){
		"vmlinux: no such file":                   func(f *fixture) { require.NoError(t, os.Remove(f.dir+"/vmlinux")) },
		"root.ext4 is empty":                      func(f *fixture) { f.write("root.ext4", "") },
		`"debian:12" is not a guest image`:        func(f *fixture) { f.Image = "debian:12" },
		"can't find the program /none/qemu":       func(f *fixture) { f.config.QEMU = "/none/qemu" },
		"can't read the guest":                    func(f *fixture) { f.Guest = "/none/andon" },
		"can't find the program /none/fc":         func(f *fixture) { f.config.Hypervisor, f.config.Firecracker = hypervisorFirecracker, "/none/fc" },
		"has a network only through a tap device": func(f *fixture) { f.useStandIn(""); f.Offline = false },
	} {
		f := newFixture(t)
		f.scriptQEMU("boot")
		breakSetting(f)
		assert.ErrorContains(t, f.start(), want)
		f.assertNothingRuns()
	}
}

func TestTheRuntimeIsOfferedOnlyWithAnImage(t *testing.T) {
	f := newFixture(t)
	f.scriptQEMU("boot")
	assert.ErrorContains(t, f.Check(), "deploy/guest-image")

	f.config.Image = "/none"
	assert.NoError(t, f.Check())
	assert.ErrorContains(t, f.Probe(f.ctx), "/none is not a guest image")

	f.config.Image = f.Image
	assert.NoError(t, f.Probe(f.ctx))
}

func TestAFailedBootQuotesTheHypervisorAndTheConsole(t *testing.T) {
	f := newFixture(t)
	f.scriptQEMU(`echo complaint >&2; printf '\033[31mlast words\r\nKernel panic - why\r\n'; seq 100`)

	assert.ErrorContains(t, f.start(), "it stopped: complaint | last words | Kernel panic - why\n")
	f.assertNothingRuns()
}

func TestABootThatHangsIsEnded(t *testing.T) {
	f := newFixture(t)
	f.scriptQEMU("trap '' HUP TERM; exec sleep 600")
	f.StartLimitSeconds = 1

	assert.ErrorContains(t, f.start(), "it did not become ready in 1s")
	f.assertNothingRuns()
}

func TestABootCanBeGivenUp(t *testing.T) {
	for _, giveUp := range []func(*fixture, context.CancelFunc){
		func(_ *fixture, cancel context.CancelFunc) { cancel() },
		func(f *fixture, _ context.CancelFunc) { assert.NoError(t, f.Remove(f.ctx, f.Sandbox)) },
	} {
		f := newFixture(t)
		f.scriptQEMU("exec sleep 600")
		ctx, cancel := context.WithCancel(f.ctx)
		failed := make(chan error)
		go func() { failed <- f.Start(ctx, f.Sandbox, func(string) {}) }()
		f.await("the hypervisor", func() bool { return len(f.processes()) > 0 })

		giveUp(f, cancel)
		assert.Error(t, <-failed)
		f.assertNothingRuns()
		cancel()
	}
}

func TestQEMUEmulatesWhereKVMFails(t *testing.T) {
	f := newFixture(t)
	f.config.Accelerator = ""
	f.scriptQEMU(`case "$*" in *"-accel kvm"*) echo no KVM >&2; exit 1; esac; boot`)

	require.NoError(t, f.start())
	assert.Equal(t, []string{
		"Booting with QEMU on KVM",
		"Booting with QEMU's emulator, since the virtual machine did not boot with QEMU on KVM: it stopped: no KVM",
	}, f.steps)
}

func TestAKVMThatHangsIsWaitedForOnlyOnce(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.config.Accelerator = ""
	f.scriptQEMU(`case "$*" in *"-accel kvm"*) exec sleep 600; esac; boot`)
	require.NoError(t, f.start())
	f.kill()

	f.steps = nil
	require.NoError(t, f.start())
	assert.Equal(t, []string{"Booting with QEMU's emulator"}, f.steps)
}

func TestManyStartsBootOneMachine(t *testing.T) {
	f := newFixture(t)
	f.scriptQEMU("echo boot >>../boots; boot")
	var starts sync.WaitGroup
	for range 4 {
		starts.Go(func() { assert.NoError(t, f.Start(f.ctx, f.Sandbox, func(string) {})) })
	}
	starts.Wait()

	boots, _ := os.ReadFile(f.Folder + "/boots")
	assert.Equal(t, "boot\n", string(boots))
}

func TestABootThatItsStarterLeftIsDoneAgain(t *testing.T) {
	f := newFixture(t)
	f.scriptQEMU("boot")
	b, err := f.prepare(f.ctx, machine{f.Sandbox})
	require.NoError(t, err)
	left, err := b.spawn([]string{"sleep", "600"})
	require.NoError(t, err)
	defer left.Close()
	assert.Contains(t, f.stopReason(), "has not finished booting")

	require.NoError(t, f.start())
	assert.Empty(t, f.stopReason())
	_, err = io.ReadAll(left)
	assert.NoError(t, err, "the first has ended")
}

func TestTheConsoleLastsThroughItsClientsAndTellsOfACrash(t *testing.T) {
	f := newFixture(t)
	f.config.Accelerator = acceleratorKVM
	f.scriptQEMU(fmt.Sprintf(`printf %q; read -r a; read -r b; printf '%%s\nKernel panic - %%s\ntrace\n' "$a" "$b"`, readyText))
	require.NoError(t, f.start())

	first, err := f.Console(f.ctx, f.Sandbox)
	require.NoError(t, err)
	fmt.Fprintln(first, "secret")
	require.NoError(t, first.Close())
	second, err := f.Console(f.ctx, f.Sandbox)
	require.NoError(t, err)
	defer second.Close()
	fmt.Fprintln(second, "why")

	output, err := io.ReadAll(second)
	require.NoError(t, err)
	assert.Equal(t, "secret\nKernel panic - why\ntrace\n", string(output))
	f.await("its end", func() bool { return f.stopReason() != "" })
	assert.Equal(t, "the virtual machine crashed: Kernel panic - why", f.stopReason())
}

func TestRemoveLeavesNothingAndTouchesNoOtherMachine(t *testing.T) {
	f, other := newFixture(t), newFixture(t)
	for _, f := range []*fixture{f, other} {
		f.scriptQEMU("boot")
		require.NoError(t, f.start())
	}

	require.NoError(t, f.Remove(f.ctx, f.Sandbox))
	f.assertNothingRuns()
	files, _ := os.ReadDir(f.Folder)
	assert.Empty(t, files)
	_, err := f.StopReason(f.ctx, f.Sandbox)
	assert.ErrorIs(t, err, engine.ErrGone)
	_, err = f.Dial(f.ctx, f.Sandbox)
	assert.ErrorIs(t, err, engine.ErrGone)
	assert.Empty(t, other.stopReason())
}

func TestAGuestIsCopiedOnceAndFewAreKept(t *testing.T) {
	f := newFixture(t)
	diskOf := func(guest string) os.FileInfo {
		path, err := guestDisk(f.ctx, guest, f.Cache)
		require.NoError(t, err)
		info, err := os.Stat(path)
		require.NoError(t, err)
		return info
	}
	guest := f.write("andon", "1")
	first := diskOf(guest)
	assert.True(t, os.SameFile(first, diskOf(guest)))

	for _, release := range []string{"22", "333", "4444"} {
		assert.NotEqual(t, first.Name(), diskOf(f.write("andon", release)).Name())
	}
	disks, _ := filepath.Glob(f.Cache + "/guest-*")
	assert.Len(t, disks, maxCachedFiles)
}
