package holder

import (
	"bytes"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/recording"
)

const (
	// maxBufferedOutput is how much memory may be used for output that is waiting for disk space.
	maxBufferedOutput = 4 << 20
	// chunkOverhead is roughly the memory that a chunk needs in addition to its output.
	chunkOverhead = 80
)

// outputBuffer writes a terminal's output to its recording, and keeps it in memory while the disk is full.
// It is not safe for concurrent use.
type outputBuffer struct {
	writer  *recording.Writer
	waiting []chunk // oldest first
	memory  int     // the bytes that waiting uses
	lost    int     // the bytes of output that were dropped since the last takeLoss
	cause   error   // why output was last dropped
}

// chunk is the output of one read.
type chunk struct {
	at     time.Time
	output []byte
	size   api.Size
}

func (b *outputBuffer) add(output []byte, size api.Size) {
	now := time.Now()
	if len(b.waiting) == 0 {
		if err := b.writer.TryWriteAt(now, output, size); err == nil {
			return
		}
	}
	b.waiting = append(b.waiting, chunk{at: now, output: bytes.Clone(output), size: size})
	b.memory += len(output) + chunkOverhead
	b.flush(maxBufferedOutput)
}

// flush writes as much as it can. If writes fail, it drops the oldest output until the rest fits in maxMemory bytes.
func (b *outputBuffer) flush(maxMemory int) {
	for len(b.waiting) > 0 {
		oldest := b.waiting[0]
		if b.memory <= maxMemory {
			if err := b.writer.TryWriteAt(oldest.at, oldest.output, oldest.size); err != nil {
				return
			}
		} else if err := b.writer.WriteAt(oldest.at, oldest.output, oldest.size); err != nil {
			b.lost += len(oldest.output)
			b.cause = err
		}
		b.waiting[0] = chunk{} // This lets the garbage collector free the output.
		b.waiting = b.waiting[1:]
		b.memory -= len(oldest.output) + chunkOverhead
	}
}

// takeLoss returns how many bytes were dropped, and resets that count.
// It returns 0 while output is still waiting, so that each gap is reported once, when it has ended.
func (b *outputBuffer) takeLoss() (lost int, cause error) {
	if len(b.waiting) > 0 {
		return 0, nil
	}
	lost = b.lost
	b.lost = 0
	return lost, b.cause
}
