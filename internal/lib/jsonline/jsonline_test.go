package jsonline_test

import (
	"context"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/andon/andon/internal/lib/jsonline"
)

const maxRequest = 64

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// startServer returns the socket of a server whose requests are strings.
func startServer(t *testing.T, handle func(string, *jsonline.Conn)) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "jsonline") //nolint:usetesting // t.TempDir is too long to hold a socket
	require.NoError(t, err)
	socket := filepath.Join(dir, "socket")
	listener, err := jsonline.Listen(socket)
	require.NoError(t, err)
	t.Cleanup(func() {
		listener.Close()
		assert.NoError(t, os.RemoveAll(dir))
	})
	go jsonline.Serve(listener, maxRequest, handle)
	return socket
}

func send(ctx context.Context, t *testing.T, socket string, request any) *jsonline.Conn {
	t.Helper()
	conn, err := jsonline.Dial(ctx, socket)
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	require.NoError(t, conn.Send(request))
	return conn
}

func echoTwice(request string, conn *jsonline.Conn) {
	_ = conn.Send(request) // The client notices a failure.
	_ = conn.Send(request)
}

func TestARequestGetsItsRepliesAndThenEOF(t *testing.T) {
	request := strings.Repeat("<", maxRequest/2) // This fits only if it is not escaped.
	conn := send(t.Context(), t, startServer(t, echoTwice), request)

	var reply string
	for range 2 {
		require.NoError(t, conn.Receive(&reply))
		assert.Equal(t, request, reply)
	}
	assert.ErrorIs(t, conn.Receive(&reply), io.EOF)
}

func TestOnlyTheOwnerCanUseTheSocket(t *testing.T) {
	info, err := os.Stat(startServer(t, echoTwice))
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o600), info.Mode().Perm())
}

func TestABadRequestGetsNoReplyAndTheServerKeepsRunning(t *testing.T) {
	socket := startServer(t, echoTwice)
	var reply string
	assert.Error(t, send(t.Context(), t, socket, strings.Repeat("x", maxRequest)).Receive(&reply), "too long")
	assert.Error(t, send(t.Context(), t, socket, 7).Receive(&reply), "wrong type")
	assert.NoError(t, send(t.Context(), t, socket, "good").Receive(&reply))
}

func TestEndingTheClientsContextEndsTheHandlersContext(t *testing.T) {
	returned := make(chan struct{})
	socket := startServer(t, func(_ string, conn *jsonline.Conn) {
		<-conn.UntilClosed().Done()
		close(returned)
	})
	ctx, cancel := context.WithCancel(t.Context())
	conn := send(ctx, t, socket, "wait")

	cancel()

	assert.Error(t, conn.Receive(new(string)))
	<-returned
}

func TestRawBytesAfterTheRequestArriveWholeAndWithoutALimit(t *testing.T) {
	socket := startServer(t, func(_ string, conn *jsonline.Conn) {
		raw := conn.Raw()
		_, _ = io.Copy(raw, raw) // The client notices a failure.
	})
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	require.NoError(t, err)
	defer conn.Close()
	payload := "\n not JSON \x00" + strings.Repeat("x", 10*maxRequest)

	_, err = io.WriteString(conn, `"request"`+"\n"+payload)
	require.NoError(t, err)
	require.NoError(t, conn.CloseWrite())

	echoed, err := io.ReadAll(conn)
	require.NoError(t, err)
	assert.Equal(t, payload, string(echoed))
}
