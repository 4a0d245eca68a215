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

// gateway is the rig's own address on the network of its boxes.
func (r Rig) gateway() string {
	if r.isDocker() {
		return "10.87.0.1"
	}
	return "10.88.0.1"
}

// Expose lets boxes reach a server of the test's, such as the scripted model. It gives the URL for them to use.
func (r Rig) Expose(t *testing.T, server string) string {
	t.Helper()
	target, err := url.Parse(server)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.FlushInterval = -1
	return "http://" + r.serve(t, r.gateway(), proxy)
}

// serve answers inside the rig's network until the test ends, and gives its host and port.
func (r Rig) serve(t *testing.T, host string, handler http.Handler) string {
	t.Helper()
	record, err := os.ReadFile(r.dir + "/pid")
	require.NoError(t, err)
	pid, _, _ := strings.Cut(string(record), " ")
	listener, err := listenIn("/proc/"+pid+"/ns/net", net.JoinHostPort(host, "0"))
	require.NoError(t, err)
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }() // It ends with Close.
	t.Cleanup(func() { server.Close() })
	return listener.Addr().String()
}
