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
	// Firecracker exits when the guest reboots through the keyboard controller.
	firecrackerArguments = "reboot=k i8042.noaux i8042.nomux i8042.dumbkbd swiotlb=noforce "
	// guestCID is the lowest context id that a guest may have. Machines can share it, because each has its own vsock.
	guestCID = 3
)

// The request bodies of Firecracker's API.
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

// firecracker is the Firecracker hypervisor, which is set up through its API after it has started.
type firecracker struct {
	program string
	taps    []Tap
}

func (firecracker) String() string { return "Firecracker" }

func (firecracker) needsKVM() bool { return true }

func (f firecracker) command(b boot) []string {
	// Turn off the log, which would go to the console with a line for each byte dropped there. A fatal error still
	// goes to stderr.
	return []string{f.program, "--api-sock", b.Socket + apiSocket, "--level", "Off"}
}

func (f firecracker) launch(ctx context.Context, b boot, c *console) error {
	// Firecracker drops output that does not fit in the pipe.
	widenPipe(c.output)
	api := newFirecrackerAPI(b.machine)
	defer api.CloseIdleConnections()

	if err := api.put(ctx, "/machine-config", machineConfiguration{b.cpus(), b.MemoryMiB}); err != nil {
		return err
	}
	for _, d := range b.drives {
		// With the default cache type, Firecracker would ignore the guest's requests to flush.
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

// takeTap attaches the first free tap. No list of used taps is needed, because Linux lets only one process open
// each.
func (f firecracker) takeTap(ctx context.Context, api firecrackerAPI) (_ *network, err error) {
	for _, tap := range f.taps {
		err = api.put(ctx, "/network-interfaces/eth0", networkInterface{"eth0", tap.Device})
		if err == nil {
			// Config.Normalize has validated these.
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
	_ = json.NewDecoder(response.Body).Decode(&fault) // Without a message, the HTTP status is used.
	return fmt.Errorf("it refused %s: %s", path, lastLines([]byte(fault.Message)))
}

// connectVsock asks Firecracker to connect conn to the guest's port. Firecracker closes conn if nothing listens
// there.
func connectVsock(conn net.Conn) (io.ReadWriteCloser, error) {
	if _, err := fmt.Fprintf(conn, "CONNECT %d\n", vsockPort); err != nil {
		return nil, err
	}
	// Read one byte at a time, because the guest's data follows the answer immediately.
	var answer []byte
	next := make([]byte, 1)
	for next[0] != '\n' && len(answer) < len("OK 4294967295\n") {
		if _, err := io.ReadFull(conn, next); err != nil {
			return nil, err
		}
		answer = append(answer, next[0])
	}
	if !regexp.MustCompile(`^OK \d+\n$`).Match(answer) {
		return nil, fmt.Errorf("its vsock said %q", answer)
	}
	return conn, nil
}
