package microvm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/internal/config"
)

func parseConfig(text string) (config.Config, error) {
	return config.Parse("config.toml", []byte(text), Definition.Schema())
}

func TestAVirtualMachineTakesTapsAndHasADiskByDefault(t *testing.T) {
	c, err := parseConfig(`runtimes.microvm.taps = [{device = "tap0", address = "172.16.0.2/30", gateway = "172.16.0.1", dns = "172.16.0.1"}]`)
	require.NoError(t, err)
	settings := Definition.ConfigIn(c.Runtimes).(*Config)
	assert.Equal(t, []Tap{{Device: "tap0", Address: "172.16.0.2/30", Gateway: "172.16.0.1", DNS: "172.16.0.1"}}, settings.Taps)
	assert.Equal(t, 32, settings.DiskGiB)
}

func TestABadVirtualMachineSettingIsNamedWithTheNextStep(t *testing.T) {
	for text, want := range map[string]string{
		`hypervisor = "xen"`:  "unknown hypervisor \"xen\"\nuse firecracker or qemu",
		`accelerator = "hvf"`: "unknown accelerator \"hvf\"\nuse kvm or tcg",
		`image = "debian:12"`: "does not say where the file is\n",
		`memory_mib = 128`:    "memory_mib is 128\nuse a number from 256",
		`disk_gib = -1`:       "disk_gib is -1\n",

		"hypervisor = \"firecracker\"\naccelerator = \"tcg\"":                                      "can't emulate",
		`taps = [{device = "t"}]`:                                                                  "taps: \"t\" needs",
		`taps = [{device = "t", address = "10.0.0.2/30", gateway = "10.0.1.1", dns = "10.0.0.1"}]`: "a gateway on that network",
	} {
		_, err := parseConfig("[runtimes.microvm]\n" + text)
		assert.ErrorContains(t, err, want)
	}
}
