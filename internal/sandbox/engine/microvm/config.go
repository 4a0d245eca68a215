package microvm

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/sandbox/engine"
)

// The values of the keys hypervisor and accelerator.
const (
	hypervisorFirecracker = "firecracker"
	hypervisorQEMU        = "qemu"
	acceleratorKVM        = "kvm"
	acceleratorTCG        = "tcg" // QEMU's emulator
)

const (
	defaultDiskGiB = 32
	// minMemoryMiB is about twice the memory that Linux and the guest process use.
	minMemoryMiB = 256
)

// Config is the table [runtimes.microvm] of the config file. Its field names are stored in each sandbox's plan.
// Its image is a folder that deploy/guest-image built.
type Config struct {
	config.SandboxSettings
	// Hypervisor and Accelerator default to the fastest that work.
	Hypervisor  string `toml:"hypervisor"`
	Accelerator string `toml:"accelerator"`
	// Firecracker and QEMU are the paths of those programs, if they are not on the PATH.
	Firecracker string `toml:"firecracker"`
	QEMU        string `toml:"qemu"`
	DiskGiB     int    `toml:"disk_gib"`
	// HostLoopback lets a QEMU guest reach this machine's 127.0.0.1.
	HostLoopback bool `toml:"host_loopback"`
	// Taps are the network devices for Firecracker's virtual machines. Each machine takes one.
	Taps []Tap `toml:"taps"`
}

// Tap is a network device that an administrator has made and routed.
type Tap struct {
	Device  string `toml:"device"`
	Address string `toml:"address"` // the guest's address, with its prefix length
	Gateway string `toml:"gateway"`
	DNS     string `toml:"dns"`
}

// NewEngine returns an engine with these settings.
func (c *Config) NewEngine() engine.Engine { return Engine{*c} }

// Normalize validates the settings and fills in the defaults.
func (c *Config) Normalize() error {
	if err := c.SandboxSettings.Normalize(); err != nil {
		return err
	}
	if err := config.NormalizeEach("taps", c.Taps, normalizeTap); err != nil {
		return err
	}
	c.Hypervisor = strings.ToLower(c.Hypervisor)
	c.Accelerator = strings.ToLower(c.Accelerator)
	if c.Hypervisor == hypervisorFirecracker && c.Accelerator == acceleratorTCG {
		return config.Errorf("%s can't emulate, as accelerator %q asks", hypervisorFirecracker, acceleratorTCG).WithHint("leave one of the two out")
	}
	return cmp.Or(
		checkChoice("hypervisor", c.Hypervisor, hypervisorFirecracker, hypervisorQEMU),
		checkChoice("accelerator", c.Accelerator, acceleratorKVM, acceleratorTCG),
		config.NormalizeNumber("memory_mib", &c.MemoryMiB, config.DefaultMemoryMiB, minMemoryMiB, config.MaxMemoryMiB),
		config.NormalizeNumber("disk_gib", &c.DiskGiB, defaultDiskGiB, 1, 4096),
		config.NormalizeFile("image", &c.Image),
		config.NormalizeFile("firecracker", &c.Firecracker),
		config.NormalizeFile("qemu", &c.QEMU),
	)
}

func checkChoice(key, value string, choices ...string) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return config.Errorf("unknown %s %q", key, value).WithHint("use %s, or leave it out", strings.Join(choices, " or "))
}

func normalizeTap(tap Tap) (Tap, error) {
	address, _ := netip.ParsePrefix(tap.Address)
	gateway, _ := netip.ParseAddr(tap.Gateway)
	dns, _ := netip.ParseAddr(tap.DNS)
	if tap.Device == "" || !address.Addr().Is4() || !address.Contains(gateway) || address.Addr() == gateway || !dns.Is4() {
		return tap, config.Errorf("%q needs a device, an IPv4 address, a gateway on that network, and a name server", tap.Device).
			WithHint(`write it like { device = "andon0", address = "172.16.0.2/30", gateway = "172.16.0.1", dns = "192.168.1.1" }`)
	}
	return tap, nil
}
