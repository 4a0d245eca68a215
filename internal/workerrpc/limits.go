package workerrpc

import (
	"context"
	"io"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/andon/andon/internal/lib/memory"
)

const (
	// callCost is the memory that it takes to answer a call whose message is small.
	callCost = 24 << 10
	// smallMessage is the size up to which a message needs no memory beyond callCost.
	smallMessage = 8 << 10
	// unreadCost is how much the other end can send on a stream before this end reads from it.
	unreadCost = 256 << 10
	// messageCopies is how many copies of a message are in memory while it is decoded.
	messageCopies = 3
	// maxConcurrentReports keeps a busy worker from using up the core's callMemory.
	maxConcurrentReports = 16
	// messageMemoryTimeout is how long a large message waits for memory.
	messageMemoryTimeout = time.Minute
)

// All the connections of a process share these pools.
var (
	// callMemory limits the calls in progress. When it is full, the connection with the largest share is closed.
	callMemory = memory.Pool{Size: 40 << 20, SpareSmaller: true}
	// messageMemory limits the large messages that are being read or handled.
	messageMemory = memory.Pool{Size: 32 << 20, Grace: 5 * time.Second, Overdraft: true}
)

// reserveOrDisconnect takes memory for a call from the other end.
// If there is none, it closes the connection and returns false.
func (p *peer) reserveOrDisconnect(ctx context.Context, size int) bool {
	if callMemory.Reserve(ctx, &p.memory, size, 0) {
		return true
	}
	p.mux.Close()
	return false
}

// reserveMessage takes the memory for a message, and charges it to client. The caller must release the memory.
func reserveMessage(ctx context.Context, client *memory.Client, length int, timeout time.Duration) bool {
	if length <= smallMessage {
		return true
	}
	return messageMemory.Reserve(ctx, client, messageCopies*length, timeout)
}

// readReserved reads a message whose memory is reserved. in is the stream, or a reader of it.
// If the pool is full and the message arrives slowly, the pool interrupts the read.
func readReserved(client *memory.Client, stream *yamux.Stream, in io.Reader, length int, into any) error {
	if length > smallMessage {
		client.BeginWait(func() { _ = stream.SetReadDeadline(time.Now()) }) // It never fails.
		defer client.EndWait()
	}
	return readBody(in, length, into)
}

// closeAndDrain ends a call. It discards whatever the other end still sends, which yamux would otherwise buffer.
func closeAndDrain(stream *yamux.Stream) {
	stream.Close()
	_ = stream.SetReadDeadline(time.Time{}) // It never fails.
	discard := make([]byte, 512)
	for {
		if _, err := stream.Read(discard); err != nil {
			return
		}
		stream.Shrink()
	}
}
