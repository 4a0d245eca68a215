package workerrpc

import (
	"io"
	"time"
)

// This file implements the flow control that protocol.go describes.

// pacedWriter writes a call's replies, and blocks while its window is full.
type pacedWriter struct {
	stream        io.Writer
	credits       chan struct{} // closed when the caller has gone
	window        int           // how many chunks may be in flight
	inFlight      []time.Time   // the send time of each whole chunk that still waits for its credit
	partial       int           // how many bytes of the next chunk have been sent
	bestRoundTrip time.Duration // the shortest time from a chunk to its credit
}

// newPacedWriter starts to read credits from the stream. It calls onClose once the caller has gone.
func newPacedWriter(stream io.ReadWriter, onClose func()) *pacedWriter {
	w := &pacedWriter{stream: stream, credits: make(chan struct{}, maxWindow), window: minWindow, bestRoundTrip: time.Hour}
	go func() {
		defer close(w.credits)
		defer onClose()
		w.readCredits(stream)
	}()
	return w
}

// readCredits returns when the stream ends, or when the caller breaks the protocol.
func (w *pacedWriter) readCredits(stream io.Reader) {
	credit := make([]byte, 1)
	for {
		if _, err := io.ReadFull(stream, credit); err != nil {
			return
		}
		select {
		case w.credits <- struct{}{}:
		default:
			return // The caller gave credit for a chunk that was never sent.
		}
	}
}

func (w *pacedWriter) Write(p []byte) (int, error) {
	written := 0
	for written < len(p) {
		for len(w.inFlight) >= w.window {
			if _, open := <-w.credits; !open {
				return written, io.ErrClosedPipe
			}
			w.adjustWindow(time.Since(w.inFlight[0]))
			w.inFlight = w.inFlight[1:]
		}
		now := time.Now()
		chunkEnd := min(len(p), written+chunkSize-w.partial)
		n, err := w.stream.Write(p[written:chunkEnd])
		written += n
		if err != nil {
			return written, err
		}
		w.partial += n
		if w.partial == chunkSize {
			w.inFlight = append(w.inFlight, now)
			w.partial = 0
		}
	}
	return written, nil
}

// adjustWindow widens the window while queueing adds at most a quarter to the round trip, and
// narrows it otherwise. A credit is timed only when Write needs it, so a slow writer also narrows the window.
func (w *pacedWriter) adjustWindow(roundTrip time.Duration) {
	w.bestRoundTrip = min(w.bestRoundTrip, roundTrip)
	if roundTrip <= w.bestRoundTrip+w.bestRoundTrip/4 {
		w.window = min(w.window+1, maxWindow)
	} else {
		w.window = max(w.window-1, minWindow)
	}
}

// pacedReader reads a call's replies, and writes a credit for each chunk.
type pacedReader struct {
	stream     io.ReadWriter
	uncredited int // how many bytes were read since the last credit
}

func (r *pacedReader) Read(p []byte) (int, error) {
	n, err := r.stream.Read(p)
	r.uncredited += n
	if r.uncredited >= chunkSize {
		credits := make([]byte, r.uncredited/chunkSize)
		_, _ = r.stream.Write(credits) // If the stream is broken, the next read fails.
		r.uncredited %= chunkSize
	}
	return n, err
}
