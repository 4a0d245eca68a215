package workerrpc

import (
	"io"
	"time"
)

// Whatever one call has in flight beyond what the line holds stands in the network's queues,
// ahead of every other call's keys and heartbeats. So the caller sends a byte for each chunk
// that it has read, and the answerer keeps within a window, which widens only while no queue forms.
const (
	chunk     = 8 << 10
	minWindow = 8 // chunks
	maxWindow = 64
)

// pacedWriter writes a call's replies.
type pacedWriter struct {
	stream   io.Writer
	credits  chan struct{} // closed when the caller has gone
	window   int
	inFlight []time.Time   // when each whole chunk was sent
	begun    int           // bytes of the next
	quickest time.Duration // from a chunk to its credit
}

// newPacedWriter calls hungUp once the caller has gone.
func newPacedWriter(stream io.ReadWriter, hungUp func()) *pacedWriter {
	w := &pacedWriter{stream: stream, credits: make(chan struct{}, maxWindow), window: minWindow, quickest: time.Hour}
	go func() {
		defer close(w.credits)
		defer hungUp()
		for credit := make([]byte, 1); ; {
			if _, err := io.ReadFull(stream, credit); err != nil {
				return
			}
			select {
			case w.credits <- struct{}{}:
			default:
				return // It gave credit for what was never sent.
			}
		}
	}()
	return w
}

func (w *pacedWriter) Write(p []byte) (written int, _ error) {
	for written < len(p) {
		for len(w.inFlight) >= w.window {
			if _, open := <-w.credits; !open {
				return written, io.ErrClosedPipe
			}
			w.adjust(time.Since(w.inFlight[0]))
			w.inFlight = w.inFlight[1:]
		}
		now := time.Now()
		n, err := w.stream.Write(p[written:min(len(p), written+chunk-w.begun)])
		written += n
		if err != nil {
			return written, err
		}
		w.begun += n
		if w.begun == chunk {
			w.inFlight, w.begun = append(w.inFlight, now), 0
		}
	}
	return written, nil
}

// adjust lets a queue add a quarter to the round trip. A credit that was not needed at once seems late too.
func (w *pacedWriter) adjust(trip time.Duration) {
	w.quickest = min(w.quickest, trip)
	if trip <= w.quickest+w.quickest/4 {
		w.window = min(w.window+1, maxWindow)
	} else {
		w.window = max(w.window-1, minWindow)
	}
}

// pacedReader reads a call's replies.
type pacedReader struct {
	stream io.ReadWriter
	owed   int // bytes that were read and not given back as credit
}

func (r *pacedReader) Read(p []byte) (int, error) {
	n, err := r.stream.Read(p)
	r.owed += n
	if r.owed >= chunk {
		_, _ = r.stream.Write(make([]byte, r.owed/chunk)) // If the stream is broken, the next read says so.
		r.owed %= chunk
	}
	return n, err
}
