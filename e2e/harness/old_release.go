package harness

import (
	"bytes"
	"io"
	"net"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// RenamingConn changes a quoted word in the JSON that is read from it.
// If that word names a request, the receiver acts like an older release that does not know the request.
type RenamingConn struct {
	io.ReadWriteCloser
	Word string
}

func (c RenamingConn) Read(p []byte) (int, error) {
	n, err := c.ReadWriteCloser.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte(`"`+c.Word+`"`), []byte(`"x`+c.Word[1:]+`"`)))
	return n, err
}

// RelayUnix forwards a listener's connections to a Unix socket, until the listener is closed.
// What each client sends is read through wrap.
func RelayUnix(listener net.Listener, socket string, wrap func(net.Conn) io.Reader) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer near.Close()
			far, err := net.Dial("unix", socket)
			if err != nil {
				return
			}
			go func() {
				defer far.Close()
				_, _ = io.Copy(far, wrap(near)) // The caller notices any failure.
			}()
			_, _ = io.Copy(near, far) // As above.
		}()
	}
}

// ForgetRequest makes the process behind a socket act like an older release that does not know this request.
func ForgetRequest(t *testing.T, a *Andon, socket, request string) {
	t.Helper()
	moved := a.Path("moved.sock")
	require.NoError(t, os.Link(socket, moved))
	listener := Must(net.Listen("unix", a.Path("relay.sock")))(t)
	t.Cleanup(func() { listener.Close() })
	require.NoError(t, os.Rename(a.Path("relay.sock"), socket))
	go RelayUnix(listener, moved, func(conn net.Conn) io.Reader { return RenamingConn{conn, request} })
}
