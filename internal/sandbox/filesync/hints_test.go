package filesync

import (
	"bytes"
	"encoding/gob"
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFilesAreCopiedOnceTheGuestIsOfTheWorkersRelease(t *testing.T) {
	f := newFolder(t)
	f.outside("echo work > file")
	// Raising the version in the first request makes Serve a stand-in for an older guest.
	err := f.syncWith(DepthLast, func(conn net.Conn) {
		var first request
		var changed bytes.Buffer
		assert.NoError(t, gob.NewDecoder(conn).Decode(&first))
		first.Protocol++
		assert.NoError(t, gob.NewEncoder(&changed).Encode(first))
		_ = Serve(struct {
			io.Reader
			io.WriteCloser
		}{&changed, conn}, f.work, f.home, func() {}) // The worker's side reports the refusal.
	})
	require.ErrorContains(t, err, "use the worker's release as guest")

	f.sync(DepthLast)

	assert.Equal(t, "work", f.inside("cat file"))
}
