package holder

import (
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/recording"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/site"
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

	mu     sync.Mutex
	writer *recording.Writer
	size   api.Size
	last   time.Time // of output
}

func startRecorder(folder Folder, limit int64, state *liveState) (*recorder, error) {
	writer, err := recording.NewWriter(runtime.RecordingDir(string(folder)), limit)
	if err != nil {
		return nil, err
	}
	// Opened for writing too, it does not wait for the other end.
	tap, err := os.OpenFile(folder.Tap(), os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	r := &recorder{mark: NewEndMark(folder), writer: writer, progress: make(chan struct{}, 1), printed: make(chan struct{}, 1), marked: make(chan struct{})}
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
	if size, err := (site.Terminal{}).Size(); err == nil {
		r.size = size
	}
	_ = r.writer.Write(output, r.size) // The recording itself tells of the gap.
	if r.tail.add(output); len(output) > 0 {
		r.last = time.Now()
	}
}

// drain waits until all output is on disk. It fails if the terminal has gone.
func (r *recorder) drain() error {
	signal.Ignore(syscall.SIGTTOU)
	_ = site.Terminal{}.ResumeOutput() // If this fails, so does the write.
	_, err := os.Stdout.Write(r.mark.text)
	patience := drainPatience
	if err != nil {
		patience = shutdownSkew
	}
	for waiting := true; waiting; {
		select {
		case <-r.progress:
		case <-r.marked:
			waiting = false
		case <-time.After(patience):
			waiting = false
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	_ = r.writer.Close() // Nobody is left to tell, and the run has ended all the same.
	return err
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
