package microvm

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"net"
)

// A virtio port is one endless stream of bytes. Neither end can rely on seeing the other close, and what one
// connection leaves unread reaches the next. So markers in the stream separate the connections. The host opens a
// connection with a random name, and skips everything until the guest repeats that name.
const (
	escape         = 0xfe // rare in text; one of the next three bytes follows it
	literal        = 'L'  // the byte escape itself
	opening        = 'O'  // followed by the name
	closing        = 'C'
	nameLength     = 16
	portBufferSize = 32 << 10 // the most that Linux's driver moves at once
)

// framedPort reads and writes the current connection on a virtio port.
type framedPort struct {
	in  *bufio.Reader
	out io.Writer
}

func newFramedPort(port io.ReadWriter) framedPort {
	return framedPort{bufio.NewReaderSize(port, portBufferSize), port}
}

func (l framedPort) Write(p []byte) (int, error) {
	if _, err := l.out.Write(bytes.ReplaceAll(p, []byte{escape}, []byte{escape, literal})); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Read returns io.EOF at the next marker, and leaves the marker unread.
func (l framedPort) Read(p []byte) (n int, err error) {
	for n < len(p) && (n == 0 || l.in.Buffered() > 1) {
		if _, err := l.in.Peek(1); err != nil {
			return n, err
		}
		waiting, _ := l.in.Peek(min(l.in.Buffered(), len(p)-n))
		if plain, _, _ := bytes.Cut(waiting, []byte{escape}); len(plain) > 0 {
			n += copy(p[n:], plain)
			_, _ = l.in.Discard(len(plain)) // They are in the buffer.
			continue
		}
		pair, err := l.in.Peek(2)
		if err != nil {
			return n, err
		}
		if pair[1] != literal {
			return n, io.EOF
		}
		p[n] = escape
		n++
		_, _ = l.in.Discard(len(pair))
	}
	return n, nil
}

func (l framedPort) marker(kind byte, name string) error {
	_, err := l.out.Write(append([]byte{escape, kind}, name...))
	return err
}

// awaitOpening skips to the start of the next connection, and returns its name.
func (l framedPort) awaitOpening() (string, error) {
	for {
		_, err := l.in.ReadSlice(escape)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if err != nil {
			return "", err
		}
		marker, err := l.in.Peek(1 + nameLength)
		if err != nil {
			return "", err
		}
		// An opening marker that was cut short contains the start of the next marker.
		if name := string(marker[1:]); marker[0] == opening && bytes.IndexByte(marker, escape) < 0 {
			_, err := l.in.Discard(len(marker))
			return name, err
		}
	}
}

// connectPort opens a connection from the host's side.
func connectPort(conn net.Conn) (io.ReadWriteCloser, error) {
	l := newFramedPort(conn)
	name := rand.Text()[:nameLength]
	err := l.marker(opening, name)
	for answer := ""; err == nil && answer != name; {
		answer, err = l.awaitOpening()
	}
	return struct {
		framedPort
		io.Closer
	}{l, conn}, err
}

// servePort accepts connections on the guest's side. A read of port must return io.EOF once when the host
// has gone, and then wait for the host to return.
func servePort(port io.ReadWriter) (accept func() (io.ReadWriteCloser, error)) {
	l := newFramedPort(port)
	conns := make(chan net.Conn)
	var failure error
	go func() {
		defer close(conns)
		sending := make(chan struct{}, 1)
		for {
			name, err := l.awaitOpening()
			if errors.Is(err, io.EOF) {
				continue
			}
			if err != nil {
				failure = err
				return
			}
			ours, theirs := net.Pipe()
			conns <- theirs
			sending <- struct{}{}
			// Any failure here ends the connection, which is how both ends learn of it.
			go func() {
				_ = l.marker(opening, name)
				_, _ = io.Copy(l, ours)
				ours.Close()
				_ = l.marker(closing, "")
				<-sending
			}()
			_, _ = io.Copy(ours, l)
			ours.Close()
		}
	}()
	return func() (io.ReadWriteCloser, error) {
		if conn, ok := <-conns; ok {
			return conn, nil
		}
		return nil, failure
	}
}
