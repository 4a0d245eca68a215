package microvm

import (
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
