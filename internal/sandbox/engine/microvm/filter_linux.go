package microvm

import (
	"encoding/binary"
	"net/netip"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// instruction is one instruction of an eBPF program.
type instruction struct {
	code      uint8
	registers uint8 // the source, then the destination, in four bits each
	offset    int16
	constant  uint32
}

// blockAddresses makes the kernel drop every outgoing packet to an address in n.Closed. A route would not be
// enough, because any program can bind its socket to the device and send without a route.
func blockAddresses(n *network) error {
	if n == nil || len(n.Closed) == 0 {
		return nil
	}
	code := filter(n)
	license := []byte{0}
	load := struct {
		kind, count   uint32
		code, license unsafe.Pointer
	}{unix.BPF_PROG_TYPE_CGROUP_SKB, uint32(len(code)), unsafe.Pointer(&code[0]), unsafe.Pointer(&license[0])}
	program, _, errno := unix.Syscall(unix.SYS_BPF, unix.BPF_PROG_LOAD, uintptr(unsafe.Pointer(&load)), unsafe.Sizeof(load))
	// A signal, such as those that the Go runtime sends itself, interrupts the kernel's check of the program.
	for errno == unix.EAGAIN {
		program, _, errno = unix.Syscall(unix.SYS_BPF, unix.BPF_PROG_LOAD, uintptr(unsafe.Pointer(&load)), unsafe.Sizeof(load))
	}
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(program))
	rootGroup, err := os.Open(cgroups)
	if err != nil {
		return err
	}
	defer rootGroup.Close()
	attach := struct{ group, program, kind uint32 }{uint32(rootGroup.Fd()), uint32(program), unix.BPF_CGROUP_INET_EGRESS}
	if _, _, errno := unix.Syscall(unix.SYS_BPF, unix.BPF_PROG_ATTACH, uintptr(unsafe.Pointer(&attach)), unsafe.Sizeof(attach)); errno != 0 {
		return errno
	}
	return nil
}

// filter returns an eBPF program that passes packets to the loopback and the name server, and drops those to
// the addresses in n.Closed.
func filter(n *network) []instruction {
	const (
		drop, pass       = 0, 1
		deviceField      = 40 // in struct __sk_buff, which register 1 points to
		loopback         = 1
		destinationField = 16 // in the IP header
		loadBytes        = 26 // the helper bpf_skb_load_bytes
		stack            = 10 // the register
		loadWord         = unix.BPF_LDX | unix.BPF_MEM | unix.BPF_W
		set              = unix.BPF_ALU64 | unix.BPF_MOV
		copyRegister     = unix.BPF_ALU64 | unix.BPF_MOV | unix.BPF_X
		unless           = unix.BPF_JMP32 | unix.BPF_JNE
		call             = unix.BPF_JMP | unix.BPF_CALL
		exit             = unix.BPF_JMP | unix.BPF_EXIT
	)
	// decide ends the program with the verdict if register 0 holds the value.
	decide := func(value, verdict uint32) []instruction {
		return []instruction{{unless, 0, 2, value}, {set, 0, 0, verdict}, {code: exit}}
	}
	code := append([]instruction{{loadWord, 1 << 4, deviceField, 0}}, decide(loopback, pass)...)
	code = append(code, // The destination goes on the stack.
		instruction{set, 2, 0, destinationField},
		instruction{copyRegister, stack<<4 | 3, 0, 0},
		instruction{unix.BPF_ALU64 | unix.BPF_ADD, 3, 0, 1<<32 - 4},
		instruction{set, 4, 0, 4},
		instruction{call, 0, 0, loadBytes},
	)
	rule := func(prefix netip.Prefix, verdict uint32) {
		code = append(code,
			instruction{loadWord, stack << 4, -4, 0},
			instruction{unix.BPF_ALU | unix.BPF_AND, 0, 0, binary.NativeEndian.Uint32(mask(prefix))},
		)
		code = append(code, decide(binary.NativeEndian.Uint32(prefix.Addr().AsSlice()), verdict)...)
	}
	rule(netip.PrefixFrom(n.DNS, 32), pass)
	for _, prefix := range n.Closed {
		rule(prefix, drop)
	}
	return append(code, instruction{set, 0, 0, pass}, instruction{code: exit})
}
