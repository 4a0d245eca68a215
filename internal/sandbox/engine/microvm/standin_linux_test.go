package microvm

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/andon/andon/internal/sandbox/guest"
)

// This is a stand-in for Firecracker, written from its API spec (1.17) and its vsock documentation. It rejects
// what they reject, and then has QEMU boot the machine. QEMU offers no vsock here, so each connection goes over a
// virtio port to a relay inside the machine, which dials the guest's vsock.

const standInArgument = "firecracker-standin"

// field is the spec's rule for one property.
type field struct {
	required bool
	valid    func(any) bool
}

func is[T any](value any) bool { _, ok := value.(T); return ok }

func between(least, most float64) func(any) bool {
	return func(value any) bool {
		n, ok := value.(float64)
		return ok && n == math.Trunc(n) && n >= least && n <= most
	}
}

func oneOf(values ...any) func(any) bool {
	return func(value any) bool { return slices.Contains(values, value) }
}

func isFile(value any) bool { return is[string](value) && exists(fmt.Sprint(value)) }

// spec describes the bodies of PUT requests, by the first part of the path. It leaves out the fields that the
// stand-in does not support.
var spec = map[string]map[string]field{
	"machine-config": {"vcpu_count": {true, between(1, 32)}, "mem_size_mib": {true, between(1, math.MaxInt32)}},
	"boot-source":    {"kernel_image_path": {true, isFile}, "initrd_path": {false, isFile}, "boot_args": {false, is[string]}},
	"drives": {
		"drive_id": {true, is[string]}, "is_root_device": {true, is[bool]}, "is_read_only": {true, is[bool]},
		"path_on_host": {true, isFile}, "cache_type": {false, oneOf("Unsafe", "Writeback")},
	},
	"network-interfaces": {"iface_id": {true, is[string]}, "host_dev_name": {true, is[string]}},
	"vsock":              {"guest_cid": {true, between(3, math.MaxUint32)}, "uds_path": {true, is[string]}},
	"actions":            {"action_type": {true, oneOf("InstanceStart")}},
}

// idFields must repeat the rest of the path.
var idFields = map[string]string{"drives": "drive_id", "network-interfaces": "iface_id"}

var (
	resourceID     = regexp.MustCompile(`^\w+$`)
	connectCommand = regexp.MustCompile(`^CONNECT (\d+)\n$`)
)

type standIn struct {
	qemu string
	taps string // a folder with a file for each tap, which is locked while that is in use

	mu      sync.Mutex
	set     map[string]map[string]any
	drives  []map[string]any
	tap     *flock.Flock
	started bool
}

// useStandIn has the stand-in run in Firecracker's place.
func (f *fixture) useStandIn(qemu string) {
	self, err := os.Executable()
	require.NoError(f.t, err)
	f.config.Hypervisor, f.config.Accelerator = hypervisorFirecracker, ""
	f.config.Firecracker = f.write("firecracker", fmt.Sprintf("#!/bin/sh\nexec %q %s %q %q \"$@\"\n", self, standInArgument, qemu, f.dir))
}

func runStandInIfAsked() {
	if len(os.Args) < 4 || os.Args[1] != standInArgument {
		return
	}
	flags := flag.NewFlagSet("firecracker", flag.ExitOnError)
	socket := flags.String("api-sock", "", "")
	level := flags.String("level", "Info", "")
	version := flags.Bool("version", false, "")
	_ = flags.Parse(os.Args[4:]) // It exits on an error.
	if *version {
		os.Exit(0)
	}
	if *level != "Off" {
		log.Fatal("Firecracker's log would be on the console")
	}
	listener, err := net.Listen("unix", *socket)
	if err == nil {
		err = http.Serve(listener, &standIn{qemu: os.Args[2], taps: os.Args[3], set: map[string]map[string]any{}})
	}
	log.Fatal(err)
}

func (s *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.put(r); err != nil {
		w.WriteHeader(http.StatusBadRequest)
		_ = json.NewEncoder(w).Encode(map[string]string{"fault_message": err.Error()})
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

func (s *standIn) put(r *http.Request) error {
	resource, id, _ := strings.Cut(r.URL.Path[1:], "/")
	var body map[string]any
	switch idField, hasID := idFields[resource]; {
	case r.Method != http.MethodPut || spec[resource] == nil || hasID != resourceID.MatchString(id):
		return errors.New("invalid request method or path")
	case r.Header.Get("Content-Type") != "application/json" || r.ContentLength <= 0 || json.NewDecoder(r.Body).Decode(&body) != nil:
		return errors.New("the body is not JSON of a known length")
	case hasID && body[idField] != id:
		return errors.New("the id in the path is not the body's")
	case s.started:
		return errors.New("not supported after the start")
	}
	for name, value := range body {
		if field, known := spec[resource][name]; !known || !field.valid(value) {
			return fmt.Errorf("bad field %s: %v", name, value)
		}
	}
	for name, field := range spec[resource] {
		if field.required && body[name] == nil {
			return fmt.Errorf("missing field %s", name)
		}
	}
	switch resource {
	case "actions":
		return s.start()
	case "drives":
		s.drives = append(s.drives, body)
	case "network-interfaces":
		tap := flock.New(filepath.Join(s.taps, fmt.Sprint(body["host_dev_name"])), flock.SetFlag(os.O_RDONLY))
		if free, _ := tap.TryLock(); !free {
			return fmt.Errorf("can't open the tap %s", body["host_dev_name"])
		}
		s.tap = tap
	}
	s.set[resource] = body
	return nil
}

func (s *standIn) start() error {
	source, size, vsock := s.set["boot-source"], s.set["machine-config"], s.set["vsock"]
	switch {
	case source == nil || size == nil || vsock == nil:
		return errors.New("the machine is not set up")
	case len(fmt.Sprint(source["boot_args"])) >= 2048:
		return errors.New("the kernel's command line is too long")
	case slices.ContainsFunc(s.drives, func(d map[string]any) bool { return d["is_root_device"] == true }):
		return errors.New("a root device does not go with an initrd")
	}
	arguments := []string{
		"-nodefaults", "-no-user-config", "-display", "none", "-no-reboot", "-machine", "microvm,rtc=on", "-accel", "tcg", "-cpu", "qemu64",
		"-smp", fmt.Sprint(size["vcpu_count"]), "-m", fmt.Sprint(size["mem_size_mib"]),
		"-kernel", fmt.Sprint(source["kernel_image_path"]), "-initrd", fmt.Sprint(source["initrd_path"]),
		"-append", fmt.Sprint(source["boot_args"], " pci=off reboot=t ", emulatedArguments, clockArguments()),
		"-chardev", "stdio,id=console,signal=off", "-serial", "chardev:console",
	}
	for i, d := range s.drives {
		arguments = append(arguments,
			"-drive", fmt.Sprintf("if=none,format=raw,id=d%d,readonly=%t,file=%s", i, d["is_read_only"], option(fmt.Sprint(d["path_on_host"]))),
			"-device", fmt.Sprintf("virtio-blk-device,drive=d%d", i))
	}
	arguments = append(arguments,
		"-chardev", "socket,id=relay,server=on,wait=off,path=relay", "-device", "virtio-serial-device,max_ports=2", "-device", "virtserialport,chardev=relay,nr=1")
	if s.tap != nil {
		arguments = append(arguments, "-netdev", "hubport,id=tap,hubid=0", "-device", "virtio-net-device,netdev=tap")
	}
	listener, err := net.Listen("unix", fmt.Sprint(vsock["uds_path"]))
	if err != nil {
		return err
	}
	machine := exec.Command(s.qemu, arguments...)
	machine.Stdin, machine.Stdout, machine.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := machine.Start(); err != nil {
		return err
	}
	s.started = true
	go func() { log.Fatal(machine.Wait()) }()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			forward(conn)
		}
	}()
	return nil
}

// forward hands a connection to the relay, which answers its first line.
func forward(conn net.Conn) {
	defer conn.Close()
	if port, err := net.Dial("unix", "relay"); err == nil {
		defer port.Close()
		if relay, err := connectPort(port); err == nil {
			guest.Splice(conn, relay)
		}
	}
}

func relayVsockIfInit() {
	if p, _ := parsePlan(os.Getenv(planVariable)); !isInit() || !p.Vsock {
		return
	}
	accept, err := listenOnPort()
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		for conn, err := accept(); err == nil; conn, err = accept() {
			go relayVsock(conn)
		}
	}()
}

// relayVsock hangs up, as Firecracker does, on a bad command or a port where nothing listens.
func relayVsock(conn io.ReadWriteCloser) {
	defer conn.Close()
	stream := guest.Stream{WriteCloser: conn, Reader: bufio.NewReader(conn)}
	command, _ := stream.ReadString('\n')
	match := connectCommand.FindStringSubmatch(command)
	if match == nil {
		return
	}
	port, _ := strconv.ParseUint(match[1], 10, 32)
	socket, err := unix.Socket(unix.AF_VSOCK, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return
	}
	err = errors.Join(unix.Connect(socket, &unix.SockaddrVM{CID: unix.VMADDR_CID_LOCAL, Port: uint32(port)}), unix.SetNonblock(socket, true))
	vsock := os.NewFile(uintptr(socket), "vsock")
	defer vsock.Close()
	if err == nil {
		fmt.Fprint(conn, "OK 1073741824\n")
		guest.Splice(stream, vsock)
	}
}
