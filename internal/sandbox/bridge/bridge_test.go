package bridge

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/internal/holder/host"
)

func TestAStopDoesNotWaitOutAnOutage(t *testing.T) {
	dir, err := os.MkdirTemp("", "andon") //nolint:usetesting // t.TempDir is too long to hold a socket
	require.NoError(t, err)
	defer os.RemoveAll(dir)
	stopped := make(chan struct{})
	client := &Client{Socket: filepath.Join(dir, "bridge"), Stopped: stopped}
	listener, err := net.Listen("unix", client.Socket)
	require.NoError(t, err)
	defer listener.Close()
	b := newBridge(newGuestClient(Folder(dir), Plan{}, nil)) // It never gets a connection.
	defer b.streams.Close()
	go b.serve(listener)

	failed := make(chan error)
	go func() {
		_, err := client.Start(host.Program{Argv: []string{"true"}})
		failed <- err
	}()
	close(stopped)
	b.status.update(func(s *status) { s.Disconnected = true })
	require.ErrorIs(t, <-failed, ErrStopped)
	assert.ErrorIs(t, client.WriteFile("settings", nil), ErrStopped)
}

func FuzzAReplayIsFoundAfterAnyOutput(f *testing.F) {
	f.Add("", int64(0), "new")
	f.Add("an older mark 12\r\n"+strings.Repeat("x", 110), int64(1)<<62, "\n")
	f.Fuzz(func(t *testing.T, before string, offset int64, replay string) {
		mark := rand.Text()
		output := bufio.NewReaderSize(strings.NewReader(fmt.Sprintf("%s%s %d\n%s", before, mark, offset, replay)), longestReplayMark)
		found, err := skipToReplayMark(output, func(line []byte) ([]byte, bool) {
			_, rest, found := bytes.Cut(line, []byte(mark))
			return rest, found
		})
		require.NoError(t, err)
		assert.Equal(t, offset, found)
		rest, _ := io.ReadAll(output)
		assert.Equal(t, replay, string(rest))
	})
}
