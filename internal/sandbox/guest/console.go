package guest

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/andon/andon/internal/holder/host"
)

const (
	// replaySize is how much recent output is kept, so that it can be replayed
	// to a bridge that was not attached when it was printed.
	replaySize = 4 << 20
	// finishTimeout ends the wait for a process that could not be killed and still has the terminal open.
	finishTimeout = 5 * time.Second
)

// console connects the programs' terminal to the sandbox's console. Because the guest has its own terminal in
// between, it can replay the output that a dropped connection missed, and a serial line behaves like any other
// console.
type console struct {
	terminal       host.Terminal
	master, device *os.File
	plain          *os.File      // replaces the terminal in a sandbox that has none
	drained        chan struct{} // closed when all output has been copied

	mu     sync.Mutex
	recent []byte // the last replaySize bytes of output
	total  int64  // the length of all output
}

func newConsole() (c *console, err error) {
	c = &console{drained: make(chan struct{})}
	c.master, c.device, err = pty.Open()
	if err != nil {
		return nil, err
	}
	c.terminal = host.Terminal{Device: int(c.device.Fd()), Master: int(c.master.Fd())}
	if input := int(os.Stdin.Fd()); term.IsTerminal(input) {
		_, err = term.MakeRaw(input)
	}
	return c, err
}

func (c *console) open(how Open) (err error) {
	output := c.master
	if how.TTY {
		go c.copyInput()
		err = c.terminal.Resize(how.Size)
	} else {
		output, c.plain, err = os.Pipe()
	}
	if err != nil {
		return err
	}
	go func() {
		defer close(c.drained)
		_, _ = io.Copy(c, output) // The copy ends when the last writer closes.
	}()
	return nil
}

// copyInput forwards the console's input to the terminal. It continues after an end of file, which only means that
// a client has detached.
func (c *console) copyInput() {
	for {
		_, _ = io.Copy(struct{ io.Writer }{c.master}, os.Stdin)
		time.Sleep(100 * time.Millisecond)
	}
}

func (c *console) Write(output []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recent = append(c.recent, output...)
	c.total += int64(len(output))
	c.recent = c.recent[max(len(c.recent)-replaySize, 0):]
	_, _ = os.Stdout.Write(output) // If this fails, the next attachment asks for a replay.
	return len(output), nil
}

func (c *console) replay(req Replay) {
	c.mu.Lock()
	defer c.mu.Unlock()
	missed := min(max(c.total-req.From, 0), int64(len(c.recent)))
	fmt.Printf("%s %d\n%s", req.Mark, c.total-missed, c.recent[int64(len(c.recent))-missed:])
}

// finish closes the terminal, waits for the remaining output, and returns the length of all output.
func (c *console) finish() int64 {
	_ = c.terminal.ResumeOutput() // It may have been closed already.
	c.device.Close()
	c.plain.Close()
	last := int64(-1)
	for {
		select {
		case <-c.drained:
			return c.length()
		case <-time.After(finishTimeout):
		}
		total := c.length()
		if total == last {
			return total
		}
		last = total
	}
}

func (c *console) length() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.total
}
