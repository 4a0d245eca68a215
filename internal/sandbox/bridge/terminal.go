package bridge

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/andon/andon/internal/holder/host"
	"github.com/andon/andon/internal/sandbox/engine"
	"github.com/andon/andon/internal/sandbox/guest"
)

// replayMarkTimeout is how long to wait for the first replay mark (see guest.Replay) before
// asking again. An engine can accept an attachment before it has connected that attachment
// to the sandbox, and a replay mark that is printed in between is lost.
const replayMarkTimeout = 500 * time.Millisecond

// terminal connects the bridge's input and output to the sandbox's console, across any number of attachments.
type terminal struct {
	client   *guestClient
	resizing sync.Mutex // serializes resizes, so that the latest size wins

	mu       sync.Mutex
	changed  sync.Cond
	attached engine.Console // nil between attachments
	shown    int64          // how many bytes of the sandbox's output have been printed
	total    int64          // the length of all output; valid if finished is true
	finished bool
}

func newTerminal(r *guestClient) *terminal {
	t := &terminal{client: r}
	t.changed.L = &t.mu
	return t
}

// update runs a function under the lock, and wakes every goroutine that waits for a change.
func (t *terminal) update(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	t.changed.Broadcast()
}

// copyOutput prints the console's output, starting where the previous attachment stopped, until this one drops. It
// calls caughtUp once it has found that position.
func (t *terminal) copyOutput(ctx context.Context, console engine.Console, caughtUp func()) error {
	output := bufio.NewReaderSize(console, 64<<10)
	if err := t.catchUp(ctx, output); err != nil {
		return err
	}
	t.update(func() { t.attached = console })
	defer t.update(func() { t.attached = nil })
	if t.client.plan.Sandbox.TTY {
		go t.resize(ctx)
	}
	caughtUp()
	_, err := io.Copy(t, output)
	return errors.Join(io.EOF, err)
}

// catchUp asks the guest to replay the missed output after a random replay mark, and discards everything before the mark.
func (t *terminal) catchUp(ctx context.Context, output *bufio.Reader) error {
	var from int64
	t.update(func() { from = t.shown })
	// The lock ensures that no new replay mark is requested after the latest one has arrived.
	var asking sync.Mutex
	mark := rand.Text()
	found := false
	go func() {
		for timeout := replayMarkTimeout; ctx.Err() == nil; timeout *= 2 {
			asking.Lock()
			latest := rand.Text()
			over := found
			if !over {
				mark = latest
			}
			asking.Unlock()
			if over {
				return
			}
			_, _ = t.client.call(ctx, guest.Call{Replay: &guest.Replay{Mark: latest, From: from}}) // If this fails, the connection has dropped.
			time.Sleep(timeout)
		}
	}()
	offset, err := skipToReplayMark(output, func(line []byte) (rest []byte, isMark bool) {
		asking.Lock()
		defer asking.Unlock()
		_, rest, found = bytes.Cut(line, []byte(mark))
		return rest, found
	})
	if err == nil {
		t.update(func() { t.shown = offset })
	}
	return err
}

// longestReplayMark is the maximum length of a replay mark together with the offset that follows it.
const longestReplayMark = 64

// skipToReplayMark reads up to and including the first line in which cutMark finds a replay mark. It returns the offset that
// follows the replay mark.
func skipToReplayMark(output *bufio.Reader, cutMark func(line []byte) (rest []byte, found bool)) (int64, error) {
	var line []byte
	for {
		part, err := output.ReadSlice('\n')
		line = append(line, part...)
		if errors.Is(err, bufio.ErrBufferFull) {
			line = slices.Delete(line, 0, len(line)-longestReplayMark)
			continue
		}
		if err != nil {
			return 0, err
		}
		if offset, found := cutMark(line); found {
			return strconv.ParseInt(string(bytes.TrimSpace(offset)), 10, 64)
		}
		line = line[:0]
	}
}

func (t *terminal) Write(output []byte) (int, error) {
	wanted := output
	t.update(func() {
		if t.finished {
			wanted = output[:min(int64(len(output)), max(t.total-t.shown, 0))]
		}
	})
	_, _ = os.Stdout.Write(wanted) // If the terminal is gone, this process is about to get SIGHUP.
	t.update(func() { t.shown += int64(len(wanted)) })
	return len(output), nil
}

// finish waits until all output of the sandbox's programs has been printed.
func (t *terminal) finish(ctx context.Context) error {
	reply, err := t.client.call(ctx, guest.Call{Finish: true})
	if err != nil {
		return err
	}
	t.update(func() {
		t.total = reply.Size
		t.finished = true
	})
	if _, err := t.client.call(ctx, guest.Call{Flush: true}); err != nil {
		return err
	}
	wake := func() { t.update(func() {}) }
	stop := context.AfterFunc(ctx, wake)
	defer stop()
	t.update(func() {
		for t.shown < t.total && ctx.Err() == nil {
			t.changed.Wait()
		}
	})
	return ctx.Err()
}

// copyInput forwards typed input to the console. It holds input back while no console is attached.
func (t *terminal) copyInput() {
	buffer := make([]byte, 32<<10)
	for {
		n, err := os.Stdin.Read(buffer)
		if err != nil {
			return
		}
		var console engine.Console
		t.update(func() {
			for t.attached == nil {
				t.changed.Wait()
			}
			console = t.attached
		})
		_, _ = console.Write(buffer[:n]) // If the console has dropped, copyOutput notices.
	}
}

// resize sets the sandbox's terminal to the current size of the bridge's.
func (t *terminal) resize(ctx context.Context) {
	t.resizing.Lock()
	defer t.resizing.Unlock()
	var console engine.Console
	t.update(func() { console = t.attached })
	size, err := host.Terminal{}.Size()
	if console == nil || err != nil {
		return // The next attachment sets the size.
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if console.Resize(ctx, size) != nil {
		_, _ = t.client.call(ctx, guest.Call{Resize: &size}) // If this fails, the next attachment sets the size.
	}
}
