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

// markPatience is how long the first mark gets to come through. An engine can answer
// an attach before it has joined it to the box, and that mark is then lost.
const markPatience = 500 * time.Millisecond

// terminal joins our input and output to the box's console, through one attachment after another.
type terminal struct {
	*reach
	resizing sync.Mutex // so that the last size wins

	mu       sync.Mutex
	changed  sync.Cond
	attached engine.Console // nil between two
	shown    int64          // how much of the box's output we have passed on
	total    int64          // how much there is, once the guest has finished
	finished bool
}

func newTerminal(r *reach) *terminal {
	t := &terminal{reach: r}
	t.changed.L = &t.mu
	return t
}

func (t *terminal) change(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	t.changed.Broadcast()
}

// follow passes on the output from where the last attachment left off, until this one drops.
func (t *terminal) follow(ctx context.Context, console engine.Console, inStep func()) error {
	output := bufio.NewReaderSize(console, 64<<10)
	if err := t.catchUp(ctx, output); err != nil {
		return err
	}
	t.change(func() { t.attached = console })
	defer t.change(func() { t.attached = nil })
	if t.plan.Box.TTY {
		go t.resize(ctx)
	}
	inStep()
	_, err := io.Copy(t, output)
	return errors.Join(io.EOF, err)
}

// catchUp skips whatever the console gives before the guest's replay.
func (t *terminal) catchUp(ctx context.Context, output *bufio.Reader) error {
	var from int64
	t.change(func() { from = t.shown })
	// The lock keeps a new mark from being asked for once the last has come.
	var asking sync.Mutex
	mark, found := rand.Text(), false
	go func() {
		for patience := markPatience; ctx.Err() == nil; patience *= 2 {
			asking.Lock()
			latest, over := rand.Text(), found
			if !over {
				mark = latest
			}
			asking.Unlock()
			if over {
				return
			}
			_, _ = t.call(ctx, guest.Call{Replay: &guest.Replay{Mark: latest, From: from}}) // If this fails, the connection has dropped.
			time.Sleep(patience)
		}
	}()
	offset, err := skipToMark(output, func(line []byte) (rest []byte, isMark bool) {
		asking.Lock()
		defer asking.Unlock()
		_, rest, found = bytes.Cut(line, []byte(mark))
		return rest, found
	})
	if err == nil {
		t.change(func() { t.shown = offset })
	}
	return err
}

// longestMark includes the offset that follows it.
const longestMark = 64

// skipToMark reads through the first line that cutMark finds a mark in, and gives the offset at its end.
func skipToMark(output *bufio.Reader, cutMark func(line []byte) (rest []byte, found bool)) (int64, error) {
	for line := []byte(nil); ; {
		part, err := output.ReadSlice('\n')
		line = append(line, part...)
		if errors.Is(err, bufio.ErrBufferFull) {
			line = slices.Delete(line, 0, len(line)-longestMark)
			continue
		} else if err != nil {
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
	t.change(func() {
		if t.finished {
			wanted = output[:min(int64(len(output)), max(t.total-t.shown, 0))]
		}
	})
	_, _ = os.Stdout.Write(wanted) // If our terminal has gone, we are about to be hung up on.
	t.change(func() { t.shown += int64(len(wanted)) })
	return len(output), nil
}

// finish waits until all that the box's programs printed has been passed on.
func (t *terminal) finish(ctx context.Context) error {
	reply, err := t.call(ctx, guest.Call{Finish: true})
	if err != nil {
		return err
	}
	t.change(func() { t.total, t.finished = reply.Size, true })
	if _, err := t.call(ctx, guest.Call{Flush: true}); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { t.change(func() {}) })()
	t.change(func() {
		for t.shown < t.total && ctx.Err() == nil {
			t.changed.Wait()
		}
	})
	return ctx.Err()
}

// copyInput holds what is typed ahead of the box's start.
func (t *terminal) copyInput() {
	for buffer := make([]byte, 32<<10); ; {
		n, err := os.Stdin.Read(buffer)
		if err != nil {
			return
		}
		var console engine.Console
		t.change(func() {
			for t.attached == nil {
				t.changed.Wait()
			}
			console = t.attached
		})
		_, _ = console.Write(buffer[:n]) // The output's side notices the drop.
	}
}

// resize gives the box the size that our terminal has now.
func (t *terminal) resize(ctx context.Context) {
	t.resizing.Lock()
	defer t.resizing.Unlock()
	var console engine.Console
	t.change(func() { console = t.attached })
	size, err := host.Terminal{}.Size()
	if console == nil || err != nil {
		return // The next attachment does it.
	}
	ctx, cancel := context.WithTimeout(ctx, lastPatience)
	defer cancel()
	if console.Resize(ctx, size) != nil {
		_, _ = t.call(ctx, guest.Call{Resize: &size}) // As above.
	}
}
