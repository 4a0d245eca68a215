package link

import (
	"io"
	"math/rand/v2"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// fraying is a connection that breaks in the middle of a write, after so many bytes.
type fraying struct {
	net.Conn
	left int
}

func (f *fraying) Write(data []byte) (int, error) {
	n, err := f.Conn.Write(data[:min(len(data), f.left)])
	if f.left -= n; f.left == 0 {
		f.Close()
		return n, io.ErrClosedPipe
	}
	return n, err
}

func echoingHost() *Host { return &Host{Serve: func(l *Link) { go io.Copy(l, l) }} } //nolint:errcheck // it ends with the link

func TestEveryByteArrivesOnceThroughDroppedConnections(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	sent := make([]byte, 3*maxUnacked)
	_, _ = random.Read(sent)
	host, caller, drops := echoingHost(), NewCaller(), make(chan int, 1)
	go func() {
		count := 0
		for lengths := rand.New(random); t.Context().Err() == nil; count++ {
			ours, theirs := net.Pipe()
			go host.Answer(&fraying{theirs, 1 + lengths.IntN(400_000)})
			if conn, err := caller.Greet(&fraying{ours, 1 + lengths.IntN(400_000)}, time.Minute); err == nil {
				_ = caller.Carry(conn)
			}
			if count == 10 {
				drops <- count
			}
		}
	}()
	defer caller.Close()

	go caller.Write(sent) //nolint:errcheck // what comes back tells
	got := make([]byte, len(sent))
	_, err := io.ReadFull(caller, got)
	require.NoError(t, err)
	assert.True(t, string(sent) == string(got), "the bytes differ") //nolint:testifylint // they are too many to print
	assert.Len(t, drops, 1, "too few connections dropped")
}

func TestAHostThatStartedAgainIsNoticed(t *testing.T) {
	caller := NewCaller()
	greet := func(host *Host) error {
		ours, theirs := net.Pipe()
		defer ours.Close()
		go host.Answer(theirs)
		_, err := io.WriteString(ours, "what an earlier connection left")
		require.NoError(t, err)
		_, err = caller.Greet(ours, time.Minute)
		return err
	}
	first := echoingHost()
	require.NoError(t, greet(first))
	require.NoError(t, greet(first))
	require.ErrorIs(t, greet(echoingHost()), ErrForgotten)
}
