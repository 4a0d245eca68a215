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

// line is a stand-in for a network, with a caller at its far end who reads at once.
type line struct {
	roundTrip, perChunk time.Duration

	credits      chan struct{}
	underWay     sync.WaitGroup // the credits
	busyUntil    time.Time
	longestQueue time.Duration
}

func (l *line) Write(p []byte) (int, error) {
	queue := max(time.Until(l.busyUntil), 0)
	l.busyUntil, l.longestQueue = time.Now().Add(queue+l.perChunk), max(l.longestQueue, queue)
	l.underWay.Go(func() {
		time.Sleep(queue + l.perChunk + l.roundTrip)
		l.credits <- struct{}{}
	})
	return len(p), nil
}

func (l *line) Read([]byte) (int, error) {
	if _, open := <-l.credits; !open {
		return 0, io.EOF
	}
	return 1, nil
}

// download gives how many chunks went in a round trip.
func (l *line) download(t *testing.T) (chunks float64) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		const length = 2000
		l.credits = make(chan struct{}, length)
		defer close(l.credits)
		start := time.Now()
		_, err := newPacedWriter(l, func() {}).Write(make([]byte, length*chunk))
		require.NoError(t, err)
		chunks = length * float64(l.roundTrip) / float64(time.Since(start))
		l.underWay.Wait()
	})
	return chunks
}

func TestADownloadFillsALongLineAndQueuesLittleOnAThinOne(t *testing.T) {
	long := line{roundTrip: 50 * time.Millisecond, perChunk: 100 * time.Microsecond}
	assert.Greater(t, long.download(t), 6.0*minWindow)

	thin := line{roundTrip: 20 * time.Millisecond, perChunk: 6 * time.Millisecond}
	thin.download(t)
	assert.LessOrEqual(t, thin.longestQueue, (minWindow+2)*thin.perChunk)
}
