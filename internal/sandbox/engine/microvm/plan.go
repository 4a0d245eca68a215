package microvm

import (
	"encoding/base64"
	"encoding/json"
	"net/netip"
)

const (
	// planVariable is a kernel argument, which Linux passes to the init process as an environment variable.
	planVariable = "ANDON_PLAN"
	// readyText is what the init process prints once the guest accepts connections.
	readyText = "andon: the machine is ready"
	// waitingText is an invisible prompt that the init process prints while it waits for a line of wakeFormat, which
	// holds the time and a random seed.
	waitingText = "\x1b]7420;waiting\a"
	wakeFormat  = "%d %s\n"
	vsockPort   = 7420
)

// The numbers of QEMU's virtio-serial ports.
const (
	streamPort  = 1
	consolePort = 2
)

// The disks are found by label, because hypervisors order devices differently. deploy/guest-image uses the first
// two.
const (
	guestLabel = "andon-guest"
	imageLabel = "andon-image"
	diskLabel  = "andon-disk"
)

// plan tells a machine's init process what to set up.
type plan struct {
	Vsock     bool // if false, virtio-serial ports are used
	Emulated  bool // if true, the process waits to be woken before it mounts its disk
	CPUs      float64
	Processes int
	Network   *network
}

type network struct {
	Address      netip.Prefix
	Gateway, DNS netip.Addr
	// Closed lists the addresses to which nothing may be sent. DNS is exempt.
	Closed []netip.Prefix
}

func (p plan) argument() string {
	text, _ := json.Marshal(p) // Every field can be encoded.
	return planVariable + "=" + base64.RawURLEncoding.EncodeToString(text)
}

func parsePlan(value string) (p plan, err error) {
	text, err := base64.RawURLEncoding.DecodeString(value)
	if err == nil {
		err = json.Unmarshal(text, &p)
	}
	return p, err
}
