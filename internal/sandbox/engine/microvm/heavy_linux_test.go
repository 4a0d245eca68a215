//go:build heavy

package microvm

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/yamux"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/holder/host"
	"github.com/andon/andon/internal/sandbox"
	"github.com/andon/andon/internal/sandbox/guest"
	"github.com/andon/andon/internal/sandbox/resumable"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/runtime/conformance"
)

var makeRig = sync.OnceValues(func() ([]byte, error) {
	script := exec.Command("../../../../scripts/rigs/microvm")
	script.Stderr = os.Stderr
	return script.Output()
})

// rig returns the paths of the real QEMU and of an image with busybox and git.
func rig(t *testing.T) (qemu, image string) {
	t.Helper()
	output, err := makeRig()
	require.NoError(t, err)
	folder := strings.TrimSpace(string(output))
	return folder + "/qemu", folder + "/image"
}

// shareCache gives all tests one snapshot, and one copy of the guest.
func shareCache(t *testing.T, cache string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(cache, 0o700))
	if link := cache + "/microvm"; !exists(link) {
		require.NoError(t, os.Symlink(sharedCache, link))
	}
}

// realFixture boots Linux, with this program as its guest.
type realFixture struct {
	*fixture
	streams *yamux.Session
	hangUp  func() error
}

func newRealFixture(t *testing.T) *realFixture {
	t.Helper()
	t.Parallel()
	f := &realFixture{fixture: newFixture(t)}
	f.config.QEMU, f.Image = rig(t)
	shareCache(t, f.Cache)
	var err error
	f.Guest, err = os.Executable()
	require.NoError(t, err)
	return f
}

func (f *realFixture) boot() {
	f.t.Helper()
	require.NoError(f.t, f.start())
	f.connect()
}

// connect reaches the guest as a new bridge does.
func (f *realFixture) connect() {
	f.t.Helper()
	conn, err := f.Dial(f.ctx, f.Sandbox)
	require.NoError(f.t, err)
	caller := resumable.NewClient()
	connection, err := caller.Handshake(conn, testTimeout)
	require.NoError(f.t, err)
	streams := resumable.ClientSession(caller.Stream)
	go func() {
		defer streams.Close()
		_ = caller.Run(connection)
	}()
	f.t.Cleanup(func() { conn.Close() })
	f.streams, f.hangUp = streams, conn.Close
}

func (f *realFixture) call(call guest.Call) guest.Stream {
	f.t.Helper()
	conn, err := f.streams.Open()
	require.NoError(f.t, err)
	require.NoError(f.t, conn.SetDeadline(time.Now().Add(testTimeout)))
	stream := guest.NewStream(conn)
	_, err = stream.Ask(call)
	require.NoError(f.t, err)
	return stream
}

func (f *realFixture) begin(wiring guest.Wiring, script string) guest.Stream {
	program := host.Program{Argv: []string{"/bin/sh", "-c", script}, Dir: guest.WorkDir, Env: []string{"ANDON_HOLD=job"}}
	return f.call(guest.Call{Start: &guest.Start{Program: program, Wiring: wiring}})
}

func (f *realFixture) runToExit(script string) (output string, exit host.Exit) {
	f.t.Helper()
	stream := f.begin(guest.AsJob, script)
	defer stream.Close()
	for {
		var piece guest.Chunk
		require.NoError(f.t, stream.Receive(&piece))
		output += string(piece.Data)
		if piece.Exit != nil {
			return strings.TrimSpace(output), *piece.Exit
		}
	}
}

func (f *realFixture) run(script string) string {
	f.t.Helper()
	output, _ := f.runToExit(script)
	return output
}

// requireConsoleCarries sends every kind of byte through the serial line, both ways.
func (f *realFixture) requireConsoleCarries() {
	console, err := f.Console(f.ctx, f.Sandbox)
	require.NoError(f.t, err)
	defer console.Close()
	defer time.AfterFunc(testTimeout, func() { console.Close() }).Stop()
	f.call(guest.Call{Open: &guest.Open{TTY: true, Size: api.Size{Cols: 80, Rows: 24}}})
	f.begin(guest.OnTerminal, "stty raw -echo; printf !; cat")
	sent, echoed := make([]byte, 32<<10), make([]byte, 32<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent)

	_, err = io.ReadFull(console, echoed[:1])
	require.NoError(f.t, err)
	go console.Write(sent) //nolint:errcheck // the echo shows it
	_, err = io.ReadFull(console, echoed)
	require.NoError(f.t, err)
	require.True(f.t, bytes.Equal(sent, echoed))
}

// serve answers "reached" on a port of this machine.
func (f *realFixture) serve(host string) (port int) {
	listener, err := net.Listen("tcp4", net.JoinHostPort(host, "0"))
	require.NoError(f.t, err)
	f.t.Cleanup(func() { listener.Close() })
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "reached") })) //nolint:errcheck // it ends with the listener
	return listener.Addr().(*net.TCPAddr).Port
}

func TestQEMUConforms(t *testing.T) {
	qemu, image := rig(t)
	conformance.Run(t, func(host runtime.Host) runtime.Runtime {
		shareCache(t, host.DataDir+"/cache")
		host.Config = func() (config.Config, error) {
			settings := &Config{
				SandboxSettings: config.SandboxSettings{Image: image, Offline: true, MemoryMiB: 256, CPUs: 1},
				Hypervisor:      hypervisorQEMU, Accelerator: acceleratorTCG, QEMU: qemu, DiskGiB: 1,
			}
			c, err := config.Load("", false)
			require.NoError(t, errors.Join(err, settings.Normalize()))
			c.Runtimes[Definition.StoredName] = settings
			return c, nil
		}
		return sandbox.New(&Definition, host)
	})
}

func TestAMachineConfinesItsPrograms(t *testing.T) {
	f := newRealFixture(t)
	f.boot()

	assert.Equal(t, "andon\nCapEff: 0000000000000000\nNoNewPrivs: 1", f.run(`whoami; awk '/CapEff|NoNewPrivs/ { print $1, $2 }' /proc/self/status`))
	assert.Contains(t, f.run("touch /bin/mine"), "Permission denied")
	assert.Contains(t, f.run("head -c1 /dev/vda"), "Permission denied")
	assert.Equal(t, "lo", f.run("ls /sys/class/net"))
	assert.Equal(t, "1", f.run("nproc"))
	seconds, _ := strconv.ParseInt(f.run("date +%s"), 10, 64)
	assert.WithinDuration(t, time.Now(), time.Unix(seconds, 0), testTimeout)

	assert.Contains(t, f.run("for i in $(seq 64); do sleep 600 & done"), "can't fork")
	output, exit := f.runToExit(`exec dd if=/dev/zero of=/dev/null count=1 bs=$(awk '/MemTotal/ { print $2 - 1024 }' /proc/meminfo)k`)
	assert.Contains(t, exit.Cause, "ran out of memory", "it exited with %d: %s", exit.Code, output)
	// The console's first byte shows that the kernel printed nothing about the kill.
	f.requireConsoleCarries()
}

func TestWorkLastsThroughAKilledMachineAndTheImageIsUntouched(t *testing.T) {
	f := newRealFixture(t)
	imageSum := func() [32]byte {
		contents, err := os.ReadFile(image(f.Image).root())
		require.NoError(t, err)
		return sha256.Sum256(contents)
	}
	before := imageSum()
	f.boot()
	require.Empty(t, f.run("git init -q -b main && echo work >file && git add file && touch /tmp/mine && sync"))

	f.kill()
	assert.Contains(t, f.stopReason(), "was killed")
	f.boot()
	assert.Equal(t, "work", f.run("git show :file"))
	assert.Equal(t, before, imageSum())
}

func TestMachinesFromOneSnapshotAreUnlikeAndADamagedOneIsMadeAgain(t *testing.T) {
	f := newRealFixture(t)
	f.Cache = f.dir + "/own cache"
	const bootID = "cat /proc/sys/kernel/random/boot_id"
	f.boot()
	first := f.run(bootID)
	snapshots, _ := filepath.Glob(f.Cache + "/microvm/snapshot-*")
	require.Len(t, snapshots, 1)

	f.kill()
	f.boot()
	assert.NotEqual(t, first, f.run(bootID))
	commandLine, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", f.processes()[0]))
	assert.Contains(t, string(commandLine), "-incoming")

	f.kill()
	require.NoError(t, os.Truncate(snapshots[0], 1<<20))
	f.boot()
	info, err := os.Stat(snapshots[0])
	require.NoError(t, err)
	assert.Greater(t, info.Size(), int64(1<<20))
}

func TestTheNetworkLeadsOutButNotToTheHostsLoopback(t *testing.T) {
	f := newRealFixture(t)
	f.Offline, f.CPUs = false, 0.9
	f.boot()
	get := func(host string, port int, seconds time.Duration) string {
		return f.run(fmt.Sprintf("timeout %.0f wget -qO- http://%s/", seconds.Seconds(), net.JoinHostPort(host, strconv.Itoa(port))))
	}
	outer, loopback := ownAddress(t), f.serve("127.0.0.1")
	assert.Equal(t, "reached", get(outer, f.serve(outer), testTimeout))
	assert.NotContains(t, get("10.0.2.2", loopback, 3*time.Second), "reached")
	assert.Equal(t, "90000 100000", f.run("cat /sys/fs/cgroup/cpu.max"))

	f.kill()
	f.config.HostLoopback = true
	f.boot()
	assert.Equal(t, "reached", get("10.0.2.2", loopback, testTimeout))
}

// ownAddress returns an address of this machine that is not its loopback.
func ownAddress(t *testing.T) string {
	t.Helper()
	addresses, err := net.InterfaceAddrs()
	require.NoError(t, err)
	for _, address := range addresses {
		if ip := address.(*net.IPNet).IP; ip.To4() != nil && ip.IsGlobalUnicast() {
			return ip.String()
		}
	}
	require.FailNow(t, "this machine has no IPv4 address but its loopback")
	return ""
}

func TestAGuestThatDoesNotBootShowsWhy(t *testing.T) {
	for _, bad := range []struct{ file, want string }{
		{"vmlinux", "qemu"},
		{"root.ext4", "can't mount the disks: the image's root.ext4"},
	} {
		t.Run(bad.file, func(t *testing.T) {
			f := newRealFixture(t)
			for _, file := range []string{"vmlinux", "initrd", "root.ext4"} {
				if file != bad.file {
					require.NoError(t, os.Remove(f.dir+"/"+file))
					require.NoError(t, os.Symlink(f.Image+"/"+file, f.dir+"/"+file))
				}
			}
			f.Image = f.dir
			err := f.start()
			t.Log(err)
			assert.ErrorContains(t, err, bad.want)
			f.assertNothingRuns()
		})
	}
}

func TestTheFirecrackerStandInRunsTheGuest(t *testing.T) {
	f := newRealFixture(t)
	f.useStandIn(f.config.QEMU)
	require.NoError(t, os.Remove(f.addTap("missing", "172.16.0.2/30", "172.16.0.1")))
	f.addTap("free", "172.16.0.6/30", "172.16.0.5")
	f.boot()

	assert.Equal(t, "default via 172.16.0.5 dev eth0\n172.16.0.4/30 dev eth0 scope link src 172.16.0.6", f.run("ip route | awk '{ $1 = $1; print }'"))
	require.NoError(t, f.hangUp())
	f.connect()
	f.requireConsoleCarries()

	require.NoError(t, f.Remove(f.ctx, f.Sandbox))
	f.assertNothingRuns()
}
