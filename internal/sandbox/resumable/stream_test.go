package resumable

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// breakingConn is a connection that breaks in the middle of a write, after a given number of bytes.
type breakingConn struct {
	net.Conn
	left int
}

func (f *breakingConn) Write(data []byte) (int, error) {
	n, err := f.Conn.Write(data[:min(len(data), f.left)])
	f.left -= n
	if f.left == 0 {
		f.Close()
		return n, io.ErrClosedPipe
	}
	return n, err
}

func TestEveryByteArrivesOnceThroughDroppedConnections(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	sent := make([]byte, 3*maxUnacked)
	_, _ = random.Read(sent)
	// Each end must read even while it can't write, because acknowledgements arrive between the data.
	arrived := make(chan []byte, 2)
	exchange := func(s *Stream) {
		go io.Copy(s, io.LimitReader(bytes.NewReader(sent), int64(len(sent)))) //nolint:errcheck // the test checks what arrives
		go func() {
			got, _ := io.ReadAll(io.LimitReader(s, int64(len(sent))))
			arrived <- got
		}()
	}
	server, client, drops := &Server{Serve: exchange}, NewClient(), make(chan int, 1)
	go func() {
		count := 0
		for lengths := rand.New(random); t.Context().Err() == nil; count++ {
			ours, theirs := net.Pipe()
			go server.Accept(&breakingConn{theirs, 1 + lengths.IntN(400_000)})
			if conn, err := client.Handshake(&breakingConn{ours, 1 + lengths.IntN(400_000)}, time.Minute); err == nil {
				_ = client.Run(conn)
			}
			if count == 10 {
				drops <- count
			}
		}
	}()
	defer client.Close()

	exchange(client.Stream)
	for range 2 {
		assert.True(t, bytes.Equal(sent, <-arrived), "the bytes differ")
	}
	assert.Len(t, drops, 1, "too few connections dropped")
}

func TestAServerThatRestartedIsNoticed(t *testing.T) {
	client := NewClient()
	greet := func(server *Server) error {
		ours, theirs := net.Pipe()
		defer ours.Close()
		go server.Accept(theirs)
		_, err := io.WriteString(ours, "what an earlier connection left")
		require.NoError(t, err)
		_, err = client.Handshake(ours, time.Minute)
		return err
	}
	first := &Server{Serve: func(*Stream) {}}
	require.NoError(t, greet(first))
	require.NoError(t, greet(first))
	require.ErrorIs(t, greet(&Server{Serve: first.Serve}), ErrForgotten)
}

// recordedConn is a connection whose input is fixed in advance.
type recordedConn struct {
	io.Reader
	io.Writer
}

func (recordedConn) Close() error { return nil }

func FuzzAStreamReceivesTheSameHoweverAConnectionSplitsIt(f *testing.F) {
	frame := func(data string, received int64) string {
		start, _ := binary.Append(nil, binary.BigEndian, header{frameStart, uint32(len(data)), received})
		return string(start) + data
	}
	greeting := fmt.Sprintf("left over\n"+helloFormat, version, "id", "nonce", 0)
	f.Add(greeting + frame("one", 0) + frame("", 0) + frame("two", 0))
	f.Add(greeting + frame("one", 0) + frame("more than was sent", 1))
	f.Add(greeting + frame("cut short", 0)[:20] + greeting)
	f.Fuzz(func(t *testing.T, said string) {
		take := func(from io.Reader) []byte {
			var taken []byte
			var reading sync.WaitGroup
			server := &Server{Serve: func(s *Stream) { reading.Go(func() { taken, _ = io.ReadAll(s) }) }}
			server.Accept(recordedConn{from, io.Discard})
			if server.stream != nil {
				server.running.Wait()
				server.stream.Close()
			}
			reading.Wait()
			return taken
		}
		whole := take(strings.NewReader(said))
		assert.LessOrEqual(t, len(whole), len(said))
		assert.Equal(t, whole, take(iotest.OneByteReader(strings.NewReader(said))))
	})
}
