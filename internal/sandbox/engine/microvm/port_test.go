package microvm

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"os"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

// wire returns the two ends of a connection that, like a virtio port, keeps unread data.
func wire(t require.TestingT) (ends [2]net.Conn) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	require.NoError(t, err)
	for i, fd := range pair {
		file := os.NewFile(uintptr(fd), "wire")
		ends[i], err = net.FileConn(file)
		require.NoError(t, err)
		file.Close()
	}
	return ends
}

func TestAConnectionGetsOnlyItsOwnBytesHoweverTheLastWasCut(t *testing.T) {
	awkward := rapid.SliceOf(rapid.SampledFrom([]byte{escape, literal, opening, closing, 'a', 0}))
	rapid.Check(t, func(t *rapid.T) {
		ends := wire(t)
		defer ends[0].Close()
		defer ends[1].Close()
		go func(accept func() (io.ReadWriteCloser, error)) {
			for conn, err := accept(); err == nil; conn, err = accept() {
				go io.Copy(conn, conn) //nolint:errcheck // it ends with the connection
			}
		}(servePort(ends[1]))

		for range 3 {
			// A host opens a connection and writes, and is killed at any byte of that.
			var last bytes.Buffer
			require.NoError(t, framedPort{out: &last}.marker(opening, "0123456789abcdef"))
			_, _ = framedPort{out: &last}.Write(awkward.Draw(t, "cut off"))
			_, err := ends[0].Write(last.Bytes()[:rapid.IntRange(0, last.Len()).Draw(t, "cut")])
			require.NoError(t, err)

			conn, err := connectPort(ends[0])
			require.NoError(t, err)
			sent := slices.Concat([]byte("!"), awkward.Draw(t, "sent"))
			_, err = conn.Write(sent)
			require.NoError(t, err)
			echoed := make([]byte, len(sent))
			_, err = io.ReadFull(conn, echoed)
			require.NoError(t, err)
			require.Equal(t, sent, echoed)
		}
	})
}

func TestTheHostSeesTheGuestCloseAConnection(t *testing.T) {
	ends := wire(t)
	defer ends[0].Close()
	defer ends[1].Close()
	go func() {
		conn, _ := servePort(ends[1])()
		_, _ = io.WriteString(conn, "last words")
		conn.Close()
	}()

	conn, err := connectPort(ends[0])
	require.NoError(t, err)
	all, err := io.ReadAll(conn)
	require.NoError(t, err)
	assert.Equal(t, "last words", string(all))
}

func FuzzALineCarriesAnyBytesAfterAnyOthers(f *testing.F) {
	f.Add([]byte("\xfeO0123"), []byte("\xfe\xfeL\xfeC"))
	f.Add([]byte("\xfeC\xfe"), []byte("text"))
	f.Fuzz(func(t *testing.T, leftOver, sent []byte) {
		const name = "0123456789abcdef"
		var port bytes.Buffer
		_, _ = framedPort{out: &port}.Write(sent)
		_ = framedPort{out: &port}.marker(closing, "")
		all := slices.Concat(leftOver, []byte{escape, opening}, []byte(name), port.Bytes())
		if bytes.Contains(leftOver, []byte(name)) {
			return // A name is never used twice.
		}
		for _, from := range []io.Reader{bytes.NewReader(all), iotest.OneByteReader(bytes.NewReader(all))} {
			l := framedPort{in: bufio.NewReader(from)}
			for opened := ""; opened != name; {
				var err error
				opened, err = l.awaitOpening()
				require.NoError(t, err)
			}
			arrived, err := io.ReadAll(l)
			require.NoError(t, err)
			assert.Equal(t, string(sent), string(arrived))
		}
	})
}
