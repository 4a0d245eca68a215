package microvm

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"regexp"
)

const (
	// A restart through the keyboard's controller is what ends Firecracker.
	firecrackerArguments = "reboot=k i8042.noaux i8042.nomux i8042.dumbkbd swiotlb=noforce "
	// guestCID is the lowest that a guest may have. Each machine has a vsock to itself.
	guestCID = 3
)

// The bodies of Firecracker's API.
type (
	machineConfiguration struct {
		VCPUCount  int `json:"vcpu_count"`
		MemSizeMiB int `json:"mem_size_mib"`
	}
	blockDevice struct {
		DriveID      string `json:"drive_id"`
		PathOnHost   string `json:"path_on_host"`
		IsRootDevice bool   `json:"is_root_device"` // never, with an initrd
		IsReadOnly   bool   `json:"is_read_only"`
		CacheType    string `json:"cache_type"`
	}
	vsockDevice struct {
		GuestCID int    `json:"guest_cid"`
		UDSPath  string `json:"uds_path"`
	}
	networkInterface struct {
		IfaceID     string `json:"iface_id"`
		HostDevName string `json:"host_dev_name"`
	}
	bootSource struct {
		KernelImagePath string `json:"kernel_image_path"`
		InitrdPath      string `json:"initrd_path"`
		BootArgs        string `json:"boot_args"`
	}
	instanceAction struct {
		ActionType string `json:"action_type"`
	}
)

// firecracker is set up through its API, after it has started.
type firecracker struct {
	program string
	taps    []Tap
}

func (firecracker) String() string { return "Firecracker" }

func (firecracker) needsKVM() bool { return true }

func (f firecracker) command(b boot) []string {
	// It would log to the console, and with a line for each byte that it drops there. A fatal error still goes to its stderr.
	return []string{f.program, "--api-sock", b.Socket + apiSocket, "--level", "Off"}
}

func (f firecracker) launch(ctx context.Context, b boot, c *console) error {
	// Firecracker drops output that does not fit.
	widenPipe(c.output)
	api := newFirecrackerAPI(b.machine)
	defer api.CloseIdleConnections()

	if err := api.put(ctx, "/machine-config", machineConfiguration{b.cpus(), b.MemoryMiB}); err != nil {
		return err
	}
	for _, d := range b.drives {
		// By default it would not pass on a request to flush.
		device := blockDevice{DriveID: d.name, PathOnHost: d.path, IsReadOnly: d.readOnly, CacheType: "Writeback"}
		if err := api.put(ctx, "/drives/"+d.name, device); err != nil {
			return err
		}
	}
	if err := api.put(ctx, "/vsock", vsockDevice{guestCID, b.Socket + vsockSocket}); err != nil {
		return err
	}
	plan := plan{Vsock: true, CPUs: b.CPUs, Processes: b.Processes}
	if !b.Offline {
		var err error
		plan.Network, err = f.takeTap(ctx, api)
		if err != nil {
			return err
		}
	}
	source := bootSource{b.image.kernel(), b.image.initrd(), kernelArguments + firecrackerArguments + plan.argument()}
	if err := api.put(ctx, "/boot-source", source); err != nil {
		return err
	}
	return api.put(ctx, "/actions", instanceAction{"InstanceStart"})
}

// takeTap attaches the first tap that is free. Linux lets only one process open each, so no list is kept.
func (f firecracker) takeTap(ctx context.Context, api firecrackerAPI) (_ *network, err error) {
	for _, tap := range f.taps {
		err = api.put(ctx, "/network-interfaces/eth0", networkInterface{"eth0", tap.Device})
		if err == nil {
			// The config has checked these.
			return &network{Address: netip.MustParsePrefix(tap.Address), Gateway: netip.MustParseAddr(tap.Gateway), DNS: netip.MustParseAddr(tap.DNS)}, nil
		}
	}
	return nil, fmt.Errorf("none of the taps in the config is free: %w", err)
}

type firecrackerAPI struct{ *http.Client }

func newFirecrackerAPI(m machine) firecrackerAPI {
	return firecrackerAPI{&http.Client{Transport: &http.Transport{
		DisableCompression: true,
		DialContext:        func(ctx context.Context, _, _ string) (net.Conn, error) { return m.awaitSocket(ctx, apiSocket) },
	}}}
}

func (api firecrackerAPI) put(ctx context.Context, path string, body any) error {
	text, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, "http://localhost"+path, bytes.NewReader(text))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	response, err := api.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNoContent {
		return nil
	}
	fault := struct {
		Message string `json:"fault_message"`
	}{response.Status}
	_ = json.NewDecoder(response.Body).Decode(&fault) // The status stands in.
	return fmt.Errorf("it refused %s: %s", path, lastLines([]byte(fault.Message)))
}

// connectVsock asks Firecracker to join a connection to the guest's port. It hangs up if nothing listens there.
func connectVsock(conn net.Conn) (io.ReadWriteCloser, error) {
	if _, err := fmt.Fprintf(conn, "CONNECT %d\n", vsockPort); err != nil {
		return nil, err
	}
	// A byte at a time, since the guest's own follow at once.
	var answer []byte
	for next := make([]byte, 1); next[0] != '\n' && len(answer) < len("OK 4294967295\n"); answer = append(answer, next[0]) {
		if _, err := io.ReadFull(conn, next); err != nil {
			return nil, err
		}
	}
	if !regexp.MustCompile(`^OK \d+\n$`).Match(answer) {
		return nil, fmt.Errorf("its vsock said %q", answer)
	}
	return conn, nil
}
