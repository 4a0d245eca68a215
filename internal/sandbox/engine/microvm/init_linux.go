package microvm

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/andon/andon/internal/sandbox/guest"
)

const (
	// initArgument is the argument with which an image's initrd runs andon, after it has mounted /dev and the guest
	// disk.
	initArgument = "guest-init"
	// user is the id of the guest's user and group.
	user      = 1000
	openFiles = 1 << 20
)

// runIfInit turns this process into the init process of a virtual machine, if it was started as one. In that case
// it does not return.
func runIfInit() {
	if !isInit() {
		return
	}
	fmt.Fprintln(os.Stderr, "andon:", runInit())
	// Wait for that line to be sent, because the exit makes the kernel panic.
	_ = unix.IoctlSetInt(unix.Stderr, unix.TCSBRK, 1)
	os.Exit(1)
}

func isInit() bool { return len(os.Args) == 2 && os.Args[1] == initArgument && os.Getpid() == 1 }

func runInit() error {
	p, err := parsePlan(os.Getenv(planVariable))
	if err != nil {
		return fmt.Errorf("can't read %s: %w", planVariable, err)
	}
	os.Clearenv()
	accept, err := listen(p)
	if err != nil {
		return fmt.Errorf("can't listen for the host: %w", err)
	}
	for _, step := range []struct {
		what string
		do   func() error
	}{
		{"start the network", func() error { return startNetwork(p.Network) }},
		{"load overlayfs", func() error { return loadModules("overlay") }},
		{"wake", func() error { return prepareEmulation(p) }},
		{"mount the disks", enterRoot},
		{"write to /etc", func() error { return writeEtc(p.Network) }},
		{"close addresses", func() error { return blockAddresses(p.Network) }},
		{"set limits", func() error { return applyLimits(p) }},
		{"give up root", dropPrivileges},
	} {
		if err := step.do(); err != nil {
			return fmt.Errorf("can't %s: %w", step.what, err)
		}
	}
	fmt.Print(readyText)
	return guest.Run(accept, unix.Sync)
}

// loadModules loads a group of the initrd's modules, in the order of their names. The group is empty if the kernel
// has them built in.
func loadModules(group string) error {
	paths, _ := filepath.Glob(filepath.Join("/modules", group, "*.ko"))
	for _, path := range paths {
		module, err := os.Open(path)
		if err != nil {
			return err
		}
		err = unix.FinitModule(int(module.Fd()), "", 0)
		module.Close()
		if err != nil && !errors.Is(err, unix.EEXIST) {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

// applyLimits moves this process into a cgroup that looks like a container's, and sets its limits. The machine's
// size already limits memory.
func applyLimits(p plan) error {
	const (
		group  = cgroups + "/box"
		period = 100_000 // microseconds
	)
	quota := "max"
	if p.CPUs < float64(runtime.NumCPU()) {
		quota = fmt.Sprintf("%.0f", p.CPUs*period)
	}
	return errors.Join(
		write(cgroups+"/cgroup.subtree_control", "+cpu +memory"),
		os.Mkdir(group, 0o755),
		write(group+"/cpu.max", fmt.Sprint(quota, " ", period)),
		write(group+"/cgroup.procs", "1"),
		mount(group, cgroups, "", unix.MS_BIND, ""),
		syscall.Setrlimit(unix.RLIMIT_NPROC, &syscall.Rlimit{Cur: uint64(p.Processes), Max: uint64(p.Processes)}),
		syscall.Setrlimit(unix.RLIMIT_NOFILE, &syscall.Rlimit{Cur: openFiles, Max: openFiles}),
	)
}

// dropPrivileges switches to the guest's user, and keeps child programs from gaining privileges. Only this process
// may still exceed resource limits, because Go dies if it can't start a thread, and a fork bomb must not end the
// machine.
func dropPrivileges() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	kept := [2]unix.CapUserData{{Effective: 1 << unix.CAP_SYS_RESOURCE, Permitted: 1 << unix.CAP_SYS_RESOURCE}}
	for _, option := range []uintptr{unix.PR_SET_NO_NEW_PRIVS, unix.PR_SET_KEEPCAPS} {
		if _, _, errno := syscall.AllThreadsSyscall6(unix.SYS_PRCTL, option, 1, 0, 0, 0, 0); errno != 0 {
			return errno
		}
	}
	if err := errors.Join(syscall.Setgroups(nil), syscall.Setgid(user), syscall.Setuid(user)); err != nil {
		return err
	}
	if _, _, errno := syscall.AllThreadsSyscall(unix.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&kept)), 0); errno != 0 {
		return errno
	}
	return nil
}

func write(path, text string) error { return os.WriteFile(path, []byte(text), 0o644) }
