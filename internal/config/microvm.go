package config

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// The hypervisors, and the ways in which QEMU can run a guest's code.
const (
	Firecracker = "firecracker"
	QEMU        = "qemu"
	KVM         = "kvm"
	TCG         = "tcg" // emulation
)

const (
	defaultDiskGiB = 32
	// Linux and the guest take about half of this.
	leastMachineMiB = 256
)

// MicroVM sets up the microvm runtime. Its image is a folder that deploy/guest-image made.
type MicroVM struct {
	Sandbox
	// Hypervisor and Accelerator are by default the fastest that work.
	Hypervisor  string `toml:"hypervisor"`
	Accelerator string `toml:"accelerator"`
	// Firecracker and QEMU are the programs, if they are not on the PATH.
	Firecracker string `toml:"firecracker"`
	QEMU        string `toml:"qemu"`
	DiskGiB     int    `toml:"disk_gib"`
	// HostLoopback lets a QEMU guest reach this machine's 127.0.0.1.
	HostLoopback bool `toml:"host_loopback"`
	// Taps are the networks of Firecracker's guests, which take one each.
	Taps []Tap `toml:"taps"`
}

// Tap is a network device that an administrator has made and routed.
type Tap struct {
	Device  string `toml:"device"`
	Address string `toml:"address"` // the guest's, with the length of its prefix
	Gateway string `toml:"gateway"`
	DNS     string `toml:"dns"`
}

func (m *MicroVM) normalize() error {
	if err := m.Sandbox.normalize(); err != nil {
		return err
	}
	if err := normalizeEach(m.Taps, normalTap); err != nil {
		return fmt.Errorf("taps: %w", err)
	}
	m.Hypervisor, m.Accelerator = strings.ToLower(m.Hypervisor), strings.ToLower(m.Accelerator)
	if m.Hypervisor == Firecracker && m.Accelerator == TCG {
		return fmt.Errorf("%s can't emulate, as accelerator %q asks\nleave one of the two out", Firecracker, TCG)
	}
	return cmp.Or(
		normalChoice("hypervisor", m.Hypervisor, Firecracker, QEMU),
		normalChoice("accelerator", m.Accelerator, KVM, TCG),
		normalNumber("memory_mib", &m.MemoryMiB, defaultMemoryMiB, leastMachineMiB, 1<<24),
		normalNumber("disk_gib", &m.DiskGiB, defaultDiskGiB, 1, 4096),
		normalFile("image", &m.Image),
		normalFile("firecracker", &m.Firecracker),
		normalFile("qemu", &m.QEMU),
	)
}

func normalChoice(key, value string, choices ...string) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("unknown %s %q\nuse %s, or leave it out", key, value, strings.Join(choices, " or "))
}

func normalTap(tap Tap) (Tap, error) {
	address, _ := netip.ParsePrefix(tap.Address)
	gateway, _ := netip.ParseAddr(tap.Gateway)
	dns, _ := netip.ParseAddr(tap.DNS)
	if tap.Device == "" || !address.Addr().Is4() || !address.Contains(gateway) || address.Addr() == gateway || !dns.Is4() {
		return tap, fmt.Errorf("%q needs a device, an IPv4 address, a gateway on that network, and a name server\n"+
			`write it like { device = "andon0", address = "172.16.0.2/30", gateway = "172.16.0.1", dns = "192.168.1.1" }`, tap.Device)
	}
	return tap, nil
}
