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
	// quietAfter is how long a program must print nothing to count as quiet.
	quietAfter = 2 * time.Second
	// drainPatience is how long the end waits on a tap that brings nothing.
	drainPatience = 5 * time.Second
)

// recorder copies the tap into the recording. It never stops reading, even
// with a full disk: the terminal would keep all that we left unread in memory.
type recorder struct {
	mark     *EndMark
	progress chan struct{}
	printed  chan struct{} // the same, for the driver
	marked   chan struct{}
	tail     tail
	brackets bracketMode
	journal  agent.Journal // is told of each gap

	mu       sync.Mutex
	backlog  backlog
	retrying bool
	size     api.Size
	last     time.Time // of output
}

func startRecorder(folder Folder, limit int64, state *liveState, journal agent.Journal) (*recorder, error) {
	writer, err := recording.NewWriter(recording.Dir(string(folder)), limit)
	if err != nil {
		return nil, err
	}
	// Opened for writing too, it does not wait for the other end.
	tap, err := os.OpenFile(folder.Tap(), os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	r := &recorder{mark: NewEndMark(folder), journal: journal, backlog: backlog{writer: writer}, progress: make(chan struct{}, 1), printed: make(chan struct{}, 1), marked: make(chan struct{})}
	r.record(nil)
	go r.copy(tap, state)
	return r, nil
}

func (r *recorder) copy(tap *os.File, state *liveState) {
	defer close(r.marked)
	quiet := time.AfterFunc(quietAfter, func() { state.update(func(s *runtime.State) { s.Busy = false }) })
	buffer := make([]byte, 32<<10)
	for {
		n, err := tap.Read(buffer)
		output, ended := r.mark.Strip(buffer[:n])
		r.brackets.follow(output)
		r.record(output)
		if ended || err != nil {
			return
		}
		quiet.Reset(quietAfter)
		state.update(func(s *runtime.State) { s.Busy = true })
		nudge(r.progress)
		nudge(r.printed)
	}
}

func (r *recorder) record(output []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if size, err := (host.Terminal{}).Size(); err == nil {
		r.size = size
	}
	r.backlog.add(output, r.size)
	r.followUp()
	r.tail.add(output)
	if len(output) > 0 {
		r.last = time.Now()
	}
}

// followUp reports a gap that has ended, and has output that still waits for space tried again. It needs mu.
func (r *recorder) followUp() {
	if lost, cause := r.backlog.takeLoss(); lost > 0 {
		r.journal.Append(api.AgentWarned{Text: fmt.Sprintf("%d bytes of the terminal's output are missing from the recording: %v", lost, cause)})
	}
	if len(r.backlog.waiting) > 0 && !r.retrying {
		r.retrying = true
		time.AfterFunc(time.Second, r.retry)
	}
}

func (r *recorder) retry() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.retrying = false
	r.backlog.flush(maxBacklog)
	r.followUp()
}

// drain waits until all output is on disk. It fails if the terminal has gone.
func (r *recorder) drain() error {
	signal.Ignore(syscall.SIGTTOU)
	_ = host.Terminal{}.ResumeOutput() // If this fails, so does the write.
	_, err := os.Stdout.Write(r.mark.text)
	r.awaitMark()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.backlog.flush(0)
	r.followUp()
	_ = r.backlog.writer.Close() // Nobody is left to tell, and the run has ended all the same.
	return err
}

// awaitMark waits for the end of the output, but not long on a terminal that has gone.
func (r *recorder) awaitMark() {
	for silence := time.Duration(0); silence < drainPatience; {
		select {
		case <-r.progress:
			silence = 0
		case <-r.marked:
			return
		case <-time.After(shutdownSkew):
			if _, err := (host.Terminal{}).Size(); err != nil {
				return
			}
			silence += shutdownSkew
		}
	}
}

func (r *recorder) lastOutput() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.last
}

func nudge(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
