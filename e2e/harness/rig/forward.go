package rig

import (
	"io"
	"net"
	"testing"
)

// Forward lets containers and pods reach a TCP port of the test, such as a database's. It returns the address for them to use.
func (r Rig) Forward(t *testing.T, address string) string {
	t.Helper()
	listener := r.listen(t, r.gateway())
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			inside, err := listener.Accept()
			if err != nil {
				return
			}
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
		_, _ = io.Copy(outside, inside) // An error only ends the connection, which the other side notices.
	}()
	_, _ = io.Copy(inside, outside)
}
