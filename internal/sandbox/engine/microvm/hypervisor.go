package microvm

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/sandbox/engine"
)

// kernelArguments are used with every hypervisor. The kernel prints nothing but a panic, and a panic ends the
// machine.
const kernelArguments = "console=ttyS0 8250.nr_uarts=1 loglevel=1 nowatchdog panic=-1 audit=0 cryptomgr.notests "

var kvmDevice = "/dev/kvm"

// hypervisor is one way to run a machine.
type hypervisor interface {
	fmt.Stringer
	needsKVM() bool
	// checkProgram returns an error if the hypervisor's program does not run at all.
	checkProgram(ctx context.Context) error
	command(b boot) []string
	// launch does whatever else is needed for the kernel to start, once the command is running.
	launch(ctx context.Context, b boot, c *console) error
}

// hypervisors returns the hypervisors that the config allows and this machine has, fastest first.
func (e Engine) hypervisors(offline bool) ([]hypervisor, error) {
	s := e.config
	firecrackerPath, noFirecracker := findProgram(cmp.Or(s.Firecracker, "firecracker"), "install Firecracker, or set firecracker under [runtimes.microvm]")
	qemuPath, noQEMU := findProgram(cmp.Or(s.QEMU, "qemu-system-x86_64"), "install QEMU (on Debian, qemu-system-x86), or set qemu under [runtimes.microvm]")
	firecrackerHasNetwork := offline || len(s.Taps) > 0

	var found []hypervisor
	if noFirecracker == nil && firecrackerHasNetwork && s.Hypervisor != hypervisorQEMU && s.Accelerator != acceleratorTCG {
		found = append(found, firecracker{firecrackerPath, s.Taps})
	}
	for _, accelerator := range []string{acceleratorKVM, acceleratorTCG} {
		if noQEMU == nil && s.Hypervisor != hypervisorFirecracker && cmp.Or(s.Accelerator, accelerator) == accelerator {
			found = append(found, qemu{qemuPath, accelerator, s.HostLoopback})
		}
	}
	switch {
	case len(found) > 0:
		return found, nil
	case noFirecracker == nil && !firecrackerHasNetwork && s.Hypervisor != hypervisorQEMU:
		return nil, api.Failure(codeMicroVM, "a guest of Firecracker has a network only through a tap device, and none is set").
			WithHint("under [runtimes.microvm], list taps or set offline = true; or use QEMU, which needs neither")
	case s.Hypervisor == hypervisorFirecracker:
		return nil, noFirecracker
	}
	return nil, noQEMU
}

func findProgram(name, hint string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", api.Failure(codeMicroVM, "can't find the program %s", name).WithHint("%s", hint)
	}
	return path, nil
}

func (q qemu) checkProgram(ctx context.Context) error { return checkRuns(ctx, q.program, "qemu") }

func (f firecracker) checkProgram(ctx context.Context) error {
	return checkRuns(ctx, f.program, "firecracker")
}

func checkRuns(ctx context.Context, program, setting string) error {
	if err := exec.CommandContext(ctx, program, "--version").Run(); err != nil {
		return api.Failure(codeMicroVM, "can't run %s: %w", program, err).WithHint("install it again, or set %s under [runtimes.microvm]", setting)
	}
	return nil
}

func checkKVM() error {
	device, err := os.OpenFile(kvmDevice, os.O_RDWR, 0)
	if err != nil {
		return api.Failure(codeMicroVM, "can't use KVM: %w", err).
			WithHint("join the group kvm, log in again and %s; or let QEMU emulate: under [runtimes.microvm], leave hypervisor and accelerator out", engine.RestartHint)
	}
	return device.Close()
}

// dial connects to the guest through a hypervisor's socket. ctx limits the handshake, but not the returned stream.
func dial(ctx context.Context, socket string, handshake func(net.Conn) (io.ReadWriteCloser, error)) (io.ReadWriteCloser, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, fmt.Errorf("can't reach the virtual machine: %w", err)
	}
	keep := context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })
	stream, err := handshake(conn)
	if !keep() {
		err = ctx.Err()
	}
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("the virtual machine's guest did not answer: %w", err)
	}
	return stream, nil
}
