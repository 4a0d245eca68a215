// Package lan builds a private network for a test, with hosts that can be disconnected. Each host is a
// network namespace with no name and no route out, so it disappears with its last process.
// The package needs root and iproute2.
package lan

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// Host is a network namespace.
type Host struct {
	Name, IP string

	t         *testing.T
	namespace *os.File
	hub       *Host
}

// LAN is a network bridge. It runs on a host of its own, the hub.
type LAN struct {
	*Host
	hosts int
}

// New makes a network that has only its hub.
func New(t *testing.T) *LAN {
	t.Helper()
	l := &LAN{}
	l.Host = l.newHost(t, "hub")
	l.ip("link", "add", "bridge", "type", "bridge")
	l.ip("address", "add", l.IP+"/24", "dev", "bridge")
	l.ip("link", "set", "bridge", "up")
	return l
}

// Add creates a host, and connects it to the network.
func (l *LAN) Add(name string) *Host {
	l.t.Helper()
	h := l.newHost(l.t, name)
	l.ip("link", "add", name, "type", "veth", "peer", "name", "eth0", "netns", fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), h.namespace.Fd()))
	l.ip("link", "set", name, "up")
	h.ip("address", "add", h.IP+"/24", "dev", "eth0")
	h.ip("link", "set", "eth0", "up")
	h.Reconnect()
	return h
}

func (l *LAN) newHost(t *testing.T, name string) *Host {
	t.Helper()
	l.hosts++
	h := &Host{Name: name, IP: fmt.Sprint("10.77.0.", l.hosts), t: t, hub: l.Host}
	var openErr error
	err := within(func() error { return unix.Unshare(unix.CLONE_NEWNET) }, func() { h.namespace, openErr = os.Open(ownNamespace) })
	require.NoError(t, err, "make a network namespace, which takes root")
	require.NoError(t, openErr)
	t.Cleanup(func() { h.namespace.Close() })
	h.ip("link", "set", "lo", "up")
	return h
}

// Disconnect silently drops every packet to or from the host.
func (h *Host) Disconnect() { h.hub.ip("link", "set", h.Name, "nomaster") }

// Reconnect undoes Disconnect.
func (h *Host) Reconnect() { h.hub.ip("link", "set", h.Name, "master", "bridge") }

// Do runs fn on the host. The sockets that fn opens and the processes that it starts are in the host's namespace.
func (h *Host) Do(fn func()) {
	h.t.Helper()
	require.NoError(h.t, within(h.enter, fn))
}

func (h *Host) enter() error { return unix.Setns(int(h.namespace.Fd()), unix.CLONE_NEWNET) }

func (h *Host) ip(args ...string) {
	h.t.Helper()
	h.Do(func() {
		output, err := exec.Command("ip", args...).CombinedOutput()
		require.NoError(h.t, err, "ip %q: %s", args, output)
	})
}

const ownNamespace = "/proc/thread-self/ns/net"

// within calls move to switch this goroutine's thread to another network namespace, runs fn, and switches back.
func within(move func() error, fn func()) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	home, err := os.Open(ownNamespace)
	if err != nil {
		return err
	}
	defer home.Close()
	if err := move(); err != nil {
		return err
	}
	defer func() {
		if err := unix.Setns(int(home.Fd()), unix.CLONE_NEWNET); err != nil {
			panic(err) // Otherwise another test could run on this thread, in the wrong namespace.
		}
	}()
	fn()
	return nil
}
