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
	// kept is how much output can be printed while nobody is attached, and none be lost.
	kept = 4 << 20
	// finishPatience ends the wait for a process that could not be killed, and still has the terminal.
	finishPatience = 5 * time.Second
)

// console joins the programs' terminal to the box's. Having one of our own lets us print
// again what a dropped connection missed, and makes a serial line behave as any other.
type console struct {
	terminal       host.Terminal
	master, device *os.File
	plain          *os.File // takes the terminal's place in a box without one
	drained        chan struct{}

	mu     sync.Mutex
	recent []byte
	total  int64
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
		_, _ = io.Copy(c, output) // It ends when the last writer has gone.
	}()
	return nil
}

// copyInput goes on through an end of input, which is only a client going away.
func (c *console) copyInput() {
	for {
		_, _ = io.Copy(struct{ io.Writer }{c.master}, os.Stdin)
		time.Sleep(100 * time.Millisecond)
	}
}

func (c *console) Write(output []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recent, c.total = append(c.recent, output...), c.total+int64(len(output))
	c.recent = c.recent[max(len(c.recent)-kept, 0):]
	_, _ = os.Stdout.Write(output) // Whoever attaches next asks for it again.
	return len(output), nil
}

func (c *console) replay(asked Replay) {
	c.mu.Lock()
	defer c.mu.Unlock()
	missed := min(max(c.total-asked.From, 0), int64(len(c.recent)))
	fmt.Printf("%s %d\n%s", asked.Mark, c.total-missed, c.recent[int64(len(c.recent))-missed:])
}

// finish gives the length of all output, once the programs have gone.
func (c *console) finish() int64 {
	_ = c.terminal.ResumeOutput() // It may have been closed already.
	c.device.Close()
	c.plain.Close()
	for last := int64(-1); ; {
		select {
		case <-c.drained:
			return c.length()
		case <-time.After(finishPatience):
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
