package holder

import (
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/holder/host"
	"github.com/andon/andon/internal/holder/recording"
	"github.com/andon/andon/internal/worker/runtime"
)

const (
	// quietAfter is how long a program must print nothing before it no longer counts as busy.
	quietAfter = 2 * time.Second
	// drainTimeout is how long the tap may be silent before drain stops waiting for the end mark.
	drainTimeout = 5 * time.Second
	// drainCheckInterval is how often drain checks that the terminal still exists.
	drainCheckInterval = 200 * time.Millisecond
	// flushRetryInterval is how often output that waits for disk space is written again.
	flushRetryInterval = time.Second
	tapBufferSize      = 32 << 10
)

// recorder copies the terminal's output from the tap (see Folder.Tap) into the recording. It never
// stops reading, even on a full disk, because tmux would keep all the unread output in memory.
type recorder struct {
	endMark *EndMark
	// progress and printed are both signalled after each read. drain waits on progress, and the
	// agent's driver waits on printed.
	progress chan struct{}
	printed  chan struct{}
	// done is closed when the end mark has been read, or the tap has failed.
	done           chan struct{}
	tail           tail
	bracketedPaste bracketedPaste
	journal        agent.Journal // gets a warning for each gap in the recording

	mu             sync.Mutex
	buffer         outputBuffer
	retryScheduled bool
	size           api.Size
	lastOutputAt   time.Time
}

func startRecorder(folder Folder, limit int64, state *liveState, journal agent.Journal) (*recorder, error) {
	writer, err := recording.NewWriter(recording.Dir(string(folder)), limit)
	if err != nil {
		return nil, err
	}
	// Opening a FIFO only for reading would block until it has a writer.
	tap, err := os.OpenFile(folder.Tap(), os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	r := &recorder{
		endMark:  NewEndMark(folder),
		progress: make(chan struct{}, 1),
		printed:  make(chan struct{}, 1),
		done:     make(chan struct{}),
		journal:  journal,
		buffer:   outputBuffer{writer: writer},
	}
	r.record(nil) // This records the start of the run and the terminal's size.
	go r.readTap(tap, state)
	return r, nil
}

// readTap records the output and keeps State.Busy up to date, until the end mark arrives.
func (r *recorder) readTap(tap *os.File, state *liveState) {
	defer close(r.done)
	quiet := time.AfterFunc(quietAfter, func() {
		state.update(func(s *runtime.State) { s.Busy = false })
	})
	buffer := make([]byte, tapBufferSize)
	for {
		n, err := tap.Read(buffer)
		output, ended := r.endMark.Strip(buffer[:n])
		r.bracketedPaste.scan(output)
		r.record(output)
		if ended || err != nil {
			return
		}
		quiet.Reset(quietAfter)
		state.update(func(s *runtime.State) { s.Busy = true })
		notify(r.progress)
		notify(r.printed)
	}
}

func (r *recorder) record(output []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if size, err := (host.Terminal{}).Size(); err == nil {
		r.size = size
	}
	r.buffer.add(output, r.size)
	r.afterWrite()
	r.tail.add(output)
	if len(output) > 0 {
		r.lastOutputAt = time.Now()
	}
}

// afterWrite reports a gap that has just ended, and schedules a retry if output is still waiting for disk space.
// The caller holds mu.
func (r *recorder) afterWrite() {
	lost, cause := r.buffer.takeLoss()
	if lost > 0 {
		r.journal.Append(api.AgentWarned{Text: fmt.Sprintf("%d bytes of the terminal's output are missing from the recording: %v", lost, cause)})
	}
	if len(r.buffer.waiting) > 0 && !r.retryScheduled {
		r.retryScheduled = true
		time.AfterFunc(flushRetryInterval, r.retryFlush)
	}
}

func (r *recorder) retryFlush() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.retryScheduled = false
	r.buffer.flush(maxBufferedOutput)
	r.afterWrite()
}

// drain prints the end mark, waits until all output before it is on disk, and closes the recording.
// It returns an error if the terminal has closed.
func (r *recorder) drain() error {
	signal.Ignore(syscall.SIGTTOU)     // The holder may be a background job, which a write would stop.
	_ = host.Terminal{}.ResumeOutput() // If this fails, so does the write.
	_, err := os.Stdout.Write(r.endMark.text)
	r.awaitEndMark()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.buffer.flush(0)
	r.afterWrite()
	_ = r.buffer.writer.Close() // The run has ended either way, and nothing could be done about a failure.
	return err
}

// awaitEndMark waits for the end of the output. It gives up if the terminal has closed, or stays silent for too long.
func (r *recorder) awaitEndMark() {
	var silence time.Duration
	for silence < drainTimeout {
		select {
		case <-r.progress:
			silence = 0
		case <-r.done:
			return
		case <-time.After(drainCheckInterval):
			if _, err := (host.Terminal{}).Size(); err != nil {
				return
			}
			silence += drainCheckInterval
		}
	}
}

func (r *recorder) lastOutput() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lastOutputAt
}

// notify signals a channel without blocking.
func notify(channel chan struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}
