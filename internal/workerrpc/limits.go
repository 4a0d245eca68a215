package workerrpc

import (
	"context"
	"io"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/andon/andon/internal/lib/memory"
)

const (
	// callCost is the memory that answering a call takes, with a message of up to smallMessage bytes.
	callCost     = 24 << 10
	smallMessage = 8 << 10
	// unreadCost is what the other side can send on a stream before we read from it.
	unreadCost = 256 << 10
	// messageCopies is how many times a message is in memory while it is decoded.
	messageCopies = 3
	// maxReports keeps a worker that has much to report within the core's budget for calls.
	maxReports = 16
	// messageTimeout is how long a large message waits for memory.
	messageTimeout = time.Minute
)

// These are shared by all the connections of a process.
var (
	// When callMemory is full, the connection with the largest share is closed.
	callMemory    = memory.Pool{Size: 40 << 20, SpareSmaller: true}
	messageMemory = memory.Pool{Size: 32 << 20, Grace: 5 * time.Second, Overdraft: true}
)

// reserveCall takes memory for a call from the other side, and hangs up if there is none.
func (p *peer) reserveCall(ctx context.Context, size int) bool {
	if callMemory.Reserve(ctx, &p.client, size, 0) {
		return true
	}
	p.mux.Close()
	return false
}

// reserveMessage takes the memory for a message, which the client holds until the caller releases it.
func reserveMessage(ctx context.Context, client *memory.Client, length int, timeout time.Duration) bool {
	return length <= smallMessage || messageMemory.Reserve(ctx, client, messageCopies*length, timeout)
}

// readReserved reads a message from in, which is the stream or a reader of it. A full pool can break that off.
func readReserved(client *memory.Client, stream *yamux.Stream, in io.Reader, length int, into any) error {
	if length > smallMessage {
		client.BeginWait(func() { _ = stream.SetReadDeadline(time.Now()) }) // It never fails.
		defer client.EndWait()
	}
	return readBody(in, length, into)
}

// closeAndDrain ends a call. It discards what the other side still sends, which would otherwise be buffered.
func closeAndDrain(stream *yamux.Stream) {
	stream.Close()
	_ = stream.SetReadDeadline(time.Time{}) // It never fails.
	for buffer := make([]byte, 512); ; stream.Shrink() {
		if _, err := stream.Read(buffer); err != nil {
			return
		}
	}
}
