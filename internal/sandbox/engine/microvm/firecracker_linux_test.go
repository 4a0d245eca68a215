package microvm

import (
	"encoding/json"
	"io"
	"net"
	"os"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// addTap creates a tap for the stand-in, and lists it in the config.
func (f *fixture) addTap(device, address, gateway string) (path string) {
	f.Offline = false
	f.config.Taps = append(f.config.Taps, Tap{Device: device, Address: address, Gateway: gateway, DNS: gateway})
	return f.write(device, "")
}

func TestTheStandInRefusesWhatTheSpecDoes(t *testing.T) {
	f := newFixture(t)
	f.useStandIn("")
	b, err := f.prepare(f.ctx, machine{f.Sandbox})
	require.NoError(t, err)
	console, err := b.spawn(firecracker{program: f.config.Firecracker}.command(b))
	require.NoError(t, err)
	defer console.Close()
	api := newFirecrackerAPI(b.machine)
	defer api.CloseIdleConnections()

	for _, bad := range []struct{ path, body, want string }{
		{"/machine", `{}`, "invalid request method or path"},
		{"/machine-config", `{"vcpu_count": 1}`, "missing field mem_size_mib"},
		{"/machine-config", `{"vcpu_count": 33, "mem_size_mib": 1}`, "bad field vcpu_count"},
		{"/machine-config", `{"vcpu_count": 1, "mem_size_mib": "1"}`, "bad field mem_size_mib"},
		{"/vsock", `{"guest_cid": 3, "uds_path": "v", "port": 1}`, "bad field port"},
		{"/drives/a", `{"drive_id": "b"}`, "the id in the path"},
		{"/actions", `{"action_type": "InstanceStart"}`, "not set up"},
	} {
		assert.ErrorContains(t, api.put(f.ctx, bad.path, json.RawMessage(bad.body)), bad.want)
	}
}

func TestFirecrackerSaysWhenNoTapIsFree(t *testing.T) {
	f := newFixture(t)
	f.useStandIn("")
	taken := flock.New(f.addTap("tap0", "172.16.0.2/30", "172.16.0.1"))
	require.NoError(t, taken.Lock())
	defer taken.Close()

	assert.ErrorContains(t, f.start(), "none of the taps in the config is free: it refused /network-interfaces/eth0: can't open the tap tap0")
	f.assertNothingRuns()
}

func TestAFirecrackerThatExitsAtOnceIsQuoted(t *testing.T) {
	f := newFixture(t)
	f.useStandIn("")
	f.write("firecracker", "#!/bin/sh\necho unknown flag >&2")

	assert.ErrorContains(t, f.start(), "did not boot with Firecracker: it stopped: unknown flag")
}

func TestFirecrackerIsChosenOnlyIfItCanGiveTheNetworkAskedFor(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	first := func(offline bool, taps ...Tap) string {
		hypervisors, err := Engine{Config{Firecracker: self, QEMU: self, Taps: taps}}.hypervisors(offline)
		require.NoError(t, err)
		return hypervisors[0].String()
	}
	assert.Equal(t, "QEMU on KVM", first(false))
	assert.Equal(t, "Firecracker", first(true))
	assert.Equal(t, "Firecracker", first(false, Tap{}))
}

func TestTheVsockHandshakeTakesNoByteOfTheGuests(t *testing.T) {
	connect := func(answer string) (io.Reader, error) {
		ours, theirs := net.Pipe()
		t.Cleanup(func() { ours.Close() })
		go func() {
			defer theirs.Close()
			_, _ = theirs.Read(make([]byte, 64))
			_, _ = io.WriteString(theirs, answer)
		}()
		return connectVsock(ours)
	}
	conn, err := connect("OK 4294967295\nhello")
	require.NoError(t, err)
	rest, _ := io.ReadAll(conn)
	assert.Equal(t, "hello", string(rest))

	for _, refusal := range []string{"", "OK", "NO 1\n", "OK 11111111111111111111\n"} {
		_, err = connect(refusal)
		assert.Error(t, err, refusal)
	}
}
