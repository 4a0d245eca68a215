package rig

import (
	"io"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Forward lets containers and pods reach a TCP port of the test's, such as a database's. It gives the address for them to use.
func (r Rig) Forward(t *testing.T, address string) string {
	t.Helper()
	record, err := os.ReadFile(r.dir + "/pid")
	require.NoError(t, err)
	pid, _, _ := strings.Cut(string(record), " ")
	listener, err := listenIn("/proc/"+pid+"/ns/net", net.JoinHostPort(r.gateway(), "0"))
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for inside, err := listener.Accept(); err == nil; inside, err = listener.Accept() {
			go forward(inside, address)
		}
	}()
	return listener.Addr().String()
}

func forward(inside net.Conn, address string) {
	defer inside.Close()
	outside, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer outside.Close()
		_, _ = io.Copy(outside, inside) // However it ends, the other end is told.
	}()
	_, _ = io.Copy(inside, outside)
}
