package link

import "io"

// Whatever one call has in flight stands in the network's queues ahead of every
// other call's keys and heartbeats. yamux lets that be 256 KiB, and no less. So the
// caller sends a byte for each chunk that it has read, and the answerer keeps within a window.
const (
	chunk  = 8 << 10
	window = 8 // chunks
)

// pacedWriter writes a call's replies.
type pacedWriter struct {
	stream  io.Writer
	credits chan struct{} // closed when the caller has gone
	room    int           // bytes that may be written without more credit
}

// newPacedWriter calls hungUp once the caller has gone.
func newPacedWriter(stream io.ReadWriter, hungUp func()) *pacedWriter {
	w := &pacedWriter{stream: stream, credits: make(chan struct{}, window), room: window * chunk}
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
		if w.room == 0 {
			if _, open := <-w.credits; !open {
				return written, io.ErrClosedPipe
			}
			w.room = chunk
		}
		n, err := w.stream.Write(p[written:min(len(p), written+min(w.room, chunk))])
		if written, w.room = written+n, w.room-n; err != nil {
			return written, err
		}
	}
	return written, nil
}

// pacedReader reads a call's replies.
type pacedReader struct {
	stream io.ReadWriter
	owed   int // bytes that were read and not given back as credit
}

func (r *pacedReader) Read(p []byte) (int, error) {
	n, err := r.stream.Read(p)
	if r.owed += n; r.owed >= chunk {
		_, _ = r.stream.Write(make([]byte, r.owed/chunk)) // If the stream is broken, the next read says so.
		r.owed %= chunk
	}
	return n, err
}
