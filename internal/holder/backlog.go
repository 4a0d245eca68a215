package holder

import (
	"bytes"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/recording"
)

const (
	// maxBacklog is how much memory the output that waits for disk space may take.
	maxBacklog = 4 << 20
	// chunkOverhead is about what a chunk takes beside its output.
	chunkOverhead = 80
)

// backlog writes a terminal's output to its recording, and keeps it in memory while the disk is full.
// It is for one goroutine.
type backlog struct {
	writer  *recording.Writer
	waiting []chunk
	size    int   // of waiting, in bytes
	lost    int   // the bytes that were dropped since takeLoss
	cause   error // of the last failure
}

type chunk struct {
	at     time.Time
	output []byte
	size   api.Size
}

func (b *backlog) add(output []byte, size api.Size) {
	now := time.Now()
	if len(b.waiting) == 0 && b.writer.TryWriteAt(now, output, size) == nil {
		return
	}
	b.waiting = append(b.waiting, chunk{now, bytes.Clone(output), size})
	b.size += len(output) + chunkOverhead
	b.flush(maxBacklog)
}

// flush writes what it can, and drops the oldest output until no more than keep bytes wait.
func (b *backlog) flush(keep int) {
	for len(b.waiting) > 0 {
		oldest := b.waiting[0]
		if b.size <= keep {
			if b.writer.TryWriteAt(oldest.at, oldest.output, oldest.size) != nil {
				return
			}
		} else if err := b.writer.WriteAt(oldest.at, oldest.output, oldest.size); err != nil {
			b.lost += len(oldest.output)
			b.cause = err
		}
		b.waiting[0] = chunk{}
		b.waiting = b.waiting[1:]
		b.size -= len(oldest.output) + chunkOverhead
	}
}

// takeLoss returns the size of a gap once it has ended, and only once.
func (b *backlog) takeLoss() (lost int, cause error) {
	if len(b.waiting) > 0 {
		return 0, nil
	}
	lost, b.lost = b.lost, 0
	return lost, b.cause
}
