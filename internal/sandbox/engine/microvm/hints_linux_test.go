package microvm

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASlowMachineBootsOnceTheStartLimitIsRaised(t *testing.T) {
	f := newFixture(t)
	f.scriptQEMU("exec sleep 600")
	f.StartLimitSeconds = 1
	require.ErrorContains(t, f.start(), "raise start_limit_seconds")

	// This stand-in also takes longer than the old limit.
	f.scriptQEMU("sleep 2; boot")
	f.StartLimitSeconds = 120

	assert.NoError(t, f.start())
}

func TestAMachineBootsWithoutKVMOnceQEMUMayEmulate(t *testing.T) {
	f := newFixture(t)
	usable := kvmDevice
	t.Cleanup(func() { kvmDevice = usable })
	kvmDevice = f.dir + "/no-kvm"
	f.scriptQEMU(`case "$*" in *"-accel kvm"*) echo no KVM >&2; exit 1; esac; boot`)
	f.config.Image, f.config.Accelerator = f.Image, acceleratorKVM
	f.config.Firecracker = f.dir + "/no-firecracker"
	require.ErrorContains(t, f.Probe(f.ctx), "leave hypervisor and accelerator out")

	f.config.Hypervisor, f.config.Accelerator = "", ""

	require.NoError(t, f.Probe(f.ctx))
	assert.NoError(t, f.start())
}

func TestAMachineBootsOnceTheSettingInItsHintIsFixed(t *testing.T) {
	for _, test := range []struct {
		hint              string
		breakSetting, fix func(*fixture)
	}{
		{"set qemu under", func(f *fixture) { f.config.QEMU = f.dir + "/none" }, func(f *fixture) { f.config.QEMU = f.dir + "/qemu" }},
		{"check guest under", func(f *fixture) { f.Guest = f.dir + "/none" }, func(f *fixture) { f.Guest = f.write("andon", "a stand-in") }},
		{"give its folder's full path", func(f *fixture) { f.Image = "debian:12" }, func(f *fixture) { f.Image = f.dir }},
		{
			"or use QEMU",
			func(f *fixture) {
				f.config.Hypervisor, f.config.Firecracker, f.Offline = hypervisorFirecracker, f.config.QEMU, false
			},
			func(f *fixture) { f.config.Hypervisor = hypervisorQEMU },
		},
	} {
		t.Run(test.hint, func(t *testing.T) {
			f := newFixture(t)
			f.scriptQEMU("boot")
			test.breakSetting(f)
			require.ErrorContains(t, f.start(), test.hint)

			test.fix(f)

			assert.NoError(t, f.start())
		})
	}
}

// setMke2fs makes the engine look for mke2fs at a path, and returns the path of the real one.
func setMke2fs(t *testing.T, path string) (installed string) {
	t.Helper()
	installed, err := findMke2fs()
	require.NoError(t, err)
	usual := systemMke2fs
	t.Cleanup(func() { systemMke2fs = usual })
	systemMke2fs = path
	return installed
}

// usePathOf sets the PATH to a new folder, which has only these programs, and returns the folder.
func usePathOf(t *testing.T, programs ...string) string {
	t.Helper()
	bin := t.TempDir()
	for _, program := range programs {
		path, err := exec.LookPath(program)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(path, filepath.Join(bin, filepath.Base(program))))
	}
	t.Setenv("PATH", bin)
	return bin
}

func TestAMachineBootsOnceItsFolderHasRoomForTheDisk(t *testing.T) {
	f := newFixture(t)
	f.scriptQEMU("boot")
	// This stand-in for mke2fs finds the disk full for as long as the ballast exists.
	ballast := f.write("ballast", "")
	installed := setMke2fs(t, f.dir+"/mke2fs")
	f.write("mke2fs", fmt.Sprintf("#!/bin/sh\n[ -e %q ] && { echo No space left on device; exit 1; }\nexec %q \"$@\"\n", ballast, installed))
	require.ErrorContains(t, f.start(), "No space left on device\ncheck that "+f.Folder+"/machine has room")

	require.NoError(t, os.Remove(ballast))

	assert.NoError(t, f.start())
}

func TestAMachineBootsOnceE2fsprogsIsInstalled(t *testing.T) {
	f := newFixture(t)
	f.scriptQEMU("boot")
	f.config.Image = f.Image
	installed := setMke2fs(t, f.dir+"/none")
	bin := usePathOf(t, "cat")
	require.ErrorContains(t, f.Check(), "install e2fsprogs")
	require.ErrorContains(t, f.start(), "install e2fsprogs")

	require.NoError(t, os.Symlink(installed, filepath.Join(bin, "mke2fs")))

	require.NoError(t, f.Check())
	assert.NoError(t, f.start())
}

func TestAMachineBootsOnceFirecrackerIsInstalledOrNamed(t *testing.T) {
	for name, fix := range map[string]func(f *fixture, bin, standIn string){
		"installed": func(f *fixture, bin, standIn string) {
			require.NoError(f.t, os.Symlink(standIn, filepath.Join(bin, "firecracker")))
		},
		"named": func(f *fixture, _, standIn string) { f.config.Firecracker = standIn },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.scriptQEMU("boot")
			f.useStandIn(f.config.QEMU)
			standIn := f.config.Firecracker
			f.config.Firecracker = ""
			mke2fs, err := findMke2fs()
			require.NoError(t, err)
			bin := usePathOf(t, "cat", mke2fs)
			require.ErrorContains(t, f.start(), "install Firecracker, or set firecracker under [runtimes.microvm]")

			fix(f, bin, standIn)

			require.NoError(t, f.start())
			assert.Equal(t, []string{"Booting with Firecracker"}, f.steps)
		})
	}
}

func TestAFirecrackerMachineBootsOnceItHasATapOrIsOffline(t *testing.T) {
	for hint, fix := range map[string]func(*fixture){
		"list taps": func(f *fixture) { f.addTap("tap0", "172.16.0.2/30", "172.16.0.1") },
		"set offline = true": func(f *fixture) {
			f.config.Offline = true
			f.Offline = true // The runtime copies this setting to each new sandbox.
		},
	} {
		t.Run(hint, func(t *testing.T) {
			f := newFixture(t)
			f.scriptQEMU("boot")
			f.useStandIn(f.config.QEMU)
			f.config.Image = f.Image
			f.Offline = false
			require.ErrorContains(t, f.Probe(f.ctx), hint)
			require.ErrorContains(t, f.start(), hint)

			fix(f)

			require.NoError(t, f.Probe(f.ctx))
			require.NoError(t, f.start())
			assert.Equal(t, []string{"Booting with Firecracker"}, f.steps)
		})
	}
}

func TestAMachineBootsOnceAGuestImageIsSet(t *testing.T) {
	f := newFixture(t)
	f.scriptQEMU("boot")
	require.ErrorContains(t, f.Check(), "no guest image is set\nmake one with deploy/guest-image, and name it as image under [runtimes.microvm]")

	// The fixture's folder stands in for what deploy/guest-image makes.
	f.config.Image = f.dir
	f.Image = f.Settings().Image

	require.NoError(t, f.Probe(f.ctx))
	assert.NoError(t, f.start())
}
