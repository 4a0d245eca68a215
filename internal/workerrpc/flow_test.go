package workerrpc

import (
	"io"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// fakeNetwork simulates a network, with a caller at its far end that reads at once.
type fakeNetwork struct {
	roundTrip time.Duration
	perChunk  time.Duration // how long it takes to transmit one chunk

	credits        chan struct{}
	pendingCredits sync.WaitGroup
	busyUntil      time.Time
	longestQueue   time.Duration
}

func (n *fakeNetwork) Write(p []byte) (int, error) {
	queue := max(time.Until(n.busyUntil), 0)
	n.busyUntil = time.Now().Add(queue + n.perChunk)
	n.longestQueue = max(n.longestQueue, queue)
	n.pendingCredits.Go(func() {
		time.Sleep(queue + n.perChunk + n.roundTrip)
		n.credits <- struct{}{}
	})
	return len(p), nil
}

func (n *fakeNetwork) Read([]byte) (int, error) {
	if _, open := <-n.credits; !open {
		return 0, io.EOF
	}
	return 1, nil
}

// download sends a large reply, and returns the average number of chunks sent in one round trip.
func (n *fakeNetwork) download(t *testing.T) (chunksPerRoundTrip float64) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		const chunks = 2000
		n.credits = make(chan struct{}, chunks)
		defer close(n.credits)
		start := time.Now()
		_, err := newPacedWriter(n, func() {}).Write(make([]byte, chunks*chunkSize))
		require.NoError(t, err)
		chunksPerRoundTrip = chunks * float64(n.roundTrip) / float64(time.Since(start))
		n.pendingCredits.Wait()
	})
	return chunksPerRoundTrip
}

func TestADownloadFillsADistantNetworkAndQueuesLittleOnASlowOne(t *testing.T) {
	distant := fakeNetwork{roundTrip: 50 * time.Millisecond, perChunk: 100 * time.Microsecond}
	assert.Greater(t, distant.download(t), 6.0*minWindow)

	slow := fakeNetwork{roundTrip: 20 * time.Millisecond, perChunk: 6 * time.Millisecond}
	slow.download(t)
	assert.LessOrEqual(t, slow.longestQueue, (minWindow+2)*slow.perChunk)
}
