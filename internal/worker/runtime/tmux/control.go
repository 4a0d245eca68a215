package tmux

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/andon/andon/internal/worker/runtime"
)

// controlClient is a client in tmux's control mode: commands go in as lines, and
// replies and notifications come back in one order.
type controlClient struct {
	close         func()
	listener      atomic.Pointer[func(notification []byte)]
	outOfCopyMode atomic.Bool // the pane has entered no mode, such as copy mode, since we last left any
	done          chan struct{}
	exited        chan struct{} // closed once the process has gone

	// sending keeps the commands in the order of pending. It is held while
	// writing, so the reader must never wait for it.
	sending  sync.Mutex
	commands io.Writer
	mu       sync.Mutex
	pending  []*call
}

// call is a list of commands, which tmux runs with no output between them.
type call struct {
	commandCount int
	replies      [][]string // the lines of each
	onReply      func(replies [][]string, err error)
}

// commandTimeout is how long tmux may take over a command.
const commandTimeout = 30 * time.Second

// attachFlags keep us from sizing the window, and from freezing the pane if we stall.
const attachFlags = "ignore-size,pause-after=5"

func attach(s server) (*controlClient, error) {
	// -N: never start a server.
	cmd := controlCommand(s.arguments("-N", "-C", "attach-session", "-f", attachFlags))
	cmd.Dir, cmd.Env = "/", minimalEnv()
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("attach to tmux: %w", err)
	}
	attached := make(chan error, 1)
	c := &controlClient{commands: stdin, done: make(chan struct{}), exited: make(chan struct{})}
	closing := make(chan struct{})
	c.close = sync.OnceFunc(func() { close(closing) })
	c.pending = []*call{{commandCount: 1, onReply: func(_ [][]string, err error) { attached <- err }}}
	c.sending.Lock()
	go func() {
		// Until the attach is done, commands have no session, and our going would crash tmux 3.3.
		select {
		case <-attached:
		case <-c.done:
		case <-time.After(commandTimeout):
		}
		c.sending.Unlock()
		<-closing
		// Asked to detach, the client would first wait for all output to be read.
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // It may have gone by now.
		stdin.Close()
		stdout.Close()
		_ = cmd.Wait() // We killed it.
		close(c.exited)
	}()
	go c.read(stdout)
	return c, nil
}

func (c *controlClient) isClosed() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// send runs commands. answered is called by the reader, in its place among the
// notifications, unless the client ends first.
func (c *controlClient) send(onReply func([][]string, error), commands ...string) {
	c.sending.Lock()
	defer c.sending.Unlock()
	c.mu.Lock()
	c.pending = append(c.pending, &call{commandCount: len(commands), onReply: onReply})
	c.mu.Unlock()
	if _, err := io.WriteString(c.commands, strings.Join(commands, " ; ")+"\n"); err != nil {
		c.close()
	}
}

// run runs commands and waits for their replies.
func (c *controlClient) run(ctx context.Context, commands ...string) ([][]string, error) {
	return c.runAfter(ctx, 0, commands...)
}

// runAfter sends at once, and looks for the replies only after a pause.
func (c *controlClient) runAfter(ctx context.Context, pause time.Duration, commands ...string) ([][]string, error) {
	var replies [][]string
	answer := make(chan error, 1)
	c.send(func(got [][]string, err error) {
		replies = got
		answer <- err
	}, commands...)
	time.Sleep(pause)
	// The client of a server that hangs is of no more use. Closing it also frees any later, blocked write.
	defer time.AfterFunc(commandTimeout, c.close).Stop()
	select {
	case err := <-answer:
		return replies, err
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-c.done:
		if len(answer) > 0 {
			return replies, <-answer
		}
		return nil, runtime.ErrGone
	}
}

func (c *controlClient) read(stdout io.Reader) {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(make([]byte, 64<<10), 64<<20)
	for lines.Scan() && !bytes.HasPrefix(lines.Bytes(), []byte("%exit")) {
		if tag, ok := bytes.CutPrefix(lines.Bytes(), []byte("%begin ")); ok {
			c.readReply(lines, string(tag))
		} else if bytes.HasPrefix(lines.Bytes(), []byte("%pane-mode-changed ")) {
			c.outOfCopyMode.Store(false)
		} else if listen := c.listener.Load(); listen != nil {
			(*listen)(lines.Bytes())
		}
	}
	c.close()
	close(c.done)
}

// readReply reads up to the line that repeats the tag. Captured text can look like any other.
func (c *controlClient) readReply(lines *bufio.Scanner, tag string) {
	var reply []string
	for lines.Scan() {
		switch line := lines.Text(); line {
		case "%end " + tag:
			c.deliverReply(reply, nil)
			return
		case "%error " + tag:
			c.deliverReply(nil, fmt.Errorf("tmux: %s", strings.Join(reply, "; ")))
			return
		default:
			reply = append(reply, line)
		}
	}
}

// deliverReply gives a reply to the oldest call. After an error, tmux skips the rest of its list.
func (c *controlClient) deliverReply(reply []string, err error) {
	c.mu.Lock()
	if len(c.pending) == 0 {
		c.mu.Unlock()
		return
	}
	oldest := c.pending[0]
	oldest.replies = append(oldest.replies, reply)
	complete := err != nil || len(oldest.replies) == oldest.commandCount
	if complete {
		c.pending = c.pending[1:]
	}
	c.mu.Unlock()
	if complete {
		oldest.onReply(oldest.replies, err)
	}
}

// unescape undoes the octal escapes in which tmux sends raw bytes.
func unescape(text []byte) []byte {
	raw := make([]byte, 0, len(text))
	for {
		at := bytes.IndexByte(text, '\\')
		if at < 0 || at+3 >= len(text) {
			return append(raw, text...)
		}
		raw = append(append(raw, text[:at]...), (text[at+1]-'0')<<6|(text[at+2]-'0')<<3|(text[at+3]-'0'))
		text = text[at+4:]
	}
}
