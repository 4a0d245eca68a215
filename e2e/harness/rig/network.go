package rig

import (
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// gateway returns the rig's own address on the network of its sandboxes.
func (r Rig) gateway() string {
	if r.isDocker() {
		return "10.87.0.1"
	}
	return "10.88.0.1"
}

// Expose lets sandboxes reach an HTTP server of the test, such as the scripted model. It returns the URL for them to use.
func (r Rig) Expose(t *testing.T, server string) string {
	t.Helper()
	target, err := url.Parse(server)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.FlushInterval = -1
	return "http://" + r.serve(t, r.gateway(), proxy)
}

// listen opens a free port on one of the rig's addresses, inside its network namespace.
func (r Rig) listen(t *testing.T, host string) net.Listener {
	t.Helper()
	record, err := os.ReadFile(r.dir + "/pid")
	require.NoError(t, err)
	pid, _, _ := strings.Cut(string(record), " ")
	listener, err := listenIn("/proc/"+pid+"/ns/net", net.JoinHostPort(host, "0"))
	require.NoError(t, err)
	return listener
}

// serve runs an HTTP server inside the rig's network until the test ends, and returns its host and port.
func (r Rig) serve(t *testing.T, host string, handler http.Handler) string {
	t.Helper()
	listener := r.listen(t, host)
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }() // It ends with Close.
	t.Cleanup(func() { server.Close() })
	return listener.Addr().String()
}
