package microvm

import (
	"encoding/base64"
	"encoding/json"
	"net/netip"
)

const (
	// planVariable is a kernel argument, which Linux hands to the first process as a variable.
	planVariable = "ANDON_PLAN"
	// readyText is what that process prints once the guest can be dialled.
	readyText = "andon: the machine is ready"
	// waitingText is what it prints, unseen, while it waits for a line of wakeFormat: the time and a seed.
	waitingText = "\x1b]7420;waiting\a"
	wakeFormat  = "%d %s\n"
	vsockPort   = 7420
)

// The numbers of QEMU's virtio-serial ports.
const (
	linePort    = 1
	consolePort = 2
)

// The disks' labels, since hypervisors differ in the order of devices. deploy/guest-image knows the first two.
const (
	guestLabel = "andon-guest"
	imageLabel = "andon-image"
	diskLabel  = "andon-disk"
)

// plan tells a machine's first process what to set up.
type plan struct {
	Vsock     bool // or else virtio-serial ports
	Emulated  bool // then it waits to be woken, before it mounts its disk
	CPUs      float64
	Processes int
	Network   *network
}

type network struct {
	Address      netip.Prefix
	Gateway, DNS netip.Addr
	// Closed are the addresses to which nothing may be sent, DNS aside.
	Closed []netip.Prefix
}

func (p plan) argument() string {
	text, _ := json.Marshal(p) // All its types can be.
	return planVariable + "=" + base64.RawURLEncoding.EncodeToString(text)
}

func parsePlan(value string) (p plan, err error) {
	text, err := base64.RawURLEncoding.DecodeString(value)
	if err == nil {
		err = json.Unmarshal(text, &p)
	}
	return p, err
}
