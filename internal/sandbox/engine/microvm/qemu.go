package microvm

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"regexp"
	"strconv"
	"strings"
)

// emulatedArguments turn off what is slow to emulate and not needed here: mitigations for flaws of real CPUs,
// tracing, and the keys for module signatures.
const emulatedArguments = "mitigations=off init_on_alloc=0 no_timer_check initcall_blacklist=" +
	"init_blk_tracer,trace_eval_init,tracer_init_tracefs,init_kprobe_trace,slab_sysfs_init," +
	"cubictcp_register,crypto_kdf108_init,load_system_certificate_list,init_ima "

// qemu is the QEMU hypervisor, with its microvm machine type. Its vsock would need a device on the host, so a
// virtio-serial port is used instead. The console is on a second port, because the UART moves one byte at a time.
// Only the kernel uses the UART.
type qemu struct {
	program, accelerator string
	hostLoopback         bool
}

func (q qemu) String() string {
	if q.needsKVM() {
		return "QEMU on KVM"
	}
	return "QEMU's emulator"
}

func (q qemu) needsKVM() bool { return q.accelerator == acceleratorKVM }

func (qemu) launch(context.Context, boot, *console) error { return nil }

func (q qemu) command(b boot) []string {
	plan := plan{Emulated: !q.needsKVM(), CPUs: b.CPUs, Processes: b.Processes}
	cpu := "host"
	arguments := kernelArguments + "reboot=t pci=off "
	if !q.needsKVM() {
		// With these two CPU features, Linux takes paths that are slower to emulate.
		cpu = "max,la57=off,erms=off"
		arguments += emulatedArguments + clockArguments()
	}
	argv := []string{
		q.program, "-name", b.Name, "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot",
		"-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny",
		"-machine", "microvm,rtc=on", "-accel", q.accelerator, "-cpu", cpu,
		"-smp", strconv.Itoa(b.cpus()), "-m", strconv.Itoa(b.MemoryMiB),
		"-chardev", "file,id=kernel,path=" + option(b.file(outputFile)), "-serial", "chardev:kernel",
	}
	for _, d := range b.drives {
		argv = append(argv,
			"-drive", fmt.Sprintf("if=none,format=raw,werror=report,id=%s,readonly=%t,file=%s", d.name, d.readOnly, option(d.path)),
			"-device", "virtio-blk-device,drive="+d.name)
	}
	argv = append(argv,
		"-device", "virtio-serial-device,max_ports=3",
		"-chardev", "socket,id=line,server=on,wait=off,path="+option(b.Socket+portSocket),
		"-device", fmt.Sprint("virtserialport,chardev=line,nr=", streamPort),
		"-chardev", "stdio,id=console,signal=off",
		"-device", fmt.Sprint("virtserialport,chardev=console,nr=", consolePort))
	if !b.Offline {
		plan.Network = q.userNetwork()
		argv = append(argv, "-netdev", "user,id=network,ipv6=off", "-device", "virtio-net-device,netdev=network")
	}
	return append(argv, "-kernel", b.image.kernel(), "-initrd", b.image.initrd(), "-append", arguments+plan.argument())
}

// userNetwork describes QEMU's user-mode network, which needs no root because QEMU opens a socket on
// the host for each socket in the machine. Several of that network's addresses lead to the host's
// loopback. QEMU can't block them, so the machine's kernel must do that.
func (q qemu) userNetwork() *network {
	n := &network{
		Address: netip.MustParsePrefix("10.0.2.15/24"),
		Gateway: netip.MustParseAddr("10.0.2.2"),
		DNS:     netip.MustParseAddr("10.0.2.3"),
		// The link-local range is closed because cloud providers serve the host's credentials there.
		Closed: []netip.Prefix{
			netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("127.0.0.0/8"),
			netip.MustParsePrefix("169.254.0.0/16"), netip.MustParsePrefix("224.0.0.0/3"),
		},
	}
	if !q.hostLoopback {
		n.Closed = append(n.Closed, n.Address.Masked())
	}
	return n
}

// clockArguments returns the kernel arguments that tell an emulated machine the rate of the
// host's cycle counter, which the two share. On a busy host, the machine would hang while
// measuring the rate. Linux's BogoMIPS are twice the rate in MHz.
func clockArguments() string {
	cpus, _ := os.ReadFile("/proc/cpuinfo")
	match := regexp.MustCompile(`(?m)^bogomips\s*: (\S+)`).FindSubmatch(cpus)
	if match == nil {
		return ""
	}
	mips, _ := strconv.ParseFloat(string(match[1]), 64)
	return fmt.Sprintf("tsc=reliable tsc_early_khz=%.0f ", mips*500)
}

// option escapes a value for one of QEMU's comma-separated lists.
func option(value string) string { return strings.ReplaceAll(value, ",", ",,") }
