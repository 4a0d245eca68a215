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

// controlClient is a tmux client in control mode. It takes commands as lines, and returns
// replies and notifications, such as the pane's output, in a single ordered stream.
type controlClient struct {
	close         func()
	listener      atomic.Pointer[func(notification []byte)]
	outOfCopyMode atomic.Bool   // true if the pane is known not to be in copy mode, because this client has ended that mode
	done          chan struct{} // closed when the client's output has ended
	exited        chan struct{} // closed when the process has exited

	// sending keeps the commands in the same order as pending. It is held during
	// a write, so the reading goroutine must never wait for it.
	sending  sync.Mutex
	commands io.Writer
	mu       sync.Mutex
	pending  []*call
}

// call is a list of commands. tmux runs them together, with no pane output in between.
type call struct {
	commandCount int
	replies      [][]string // the lines of each command's reply
	onReply      func(replies [][]string, err error)
}

// commandTimeout is how long tmux has to answer a command.
const commandTimeout = 30 * time.Second

const (
	readBufferSize = 64 << 10
	maxLineLength  = 64 << 20
)

// attachFlags keep this client from affecting the window's size, and from freezing the pane if the worker stalls.
const attachFlags = "ignore-size,pause-after=5"

// attach starts a control client. It returns at once, and commands wait until the client has attached.
func attach(s server) (*controlClient, error) {
	// -N keeps tmux from starting a new server.
	cmd := controlCommand(s.arguments("-N", "-C", "attach-session", "-f", attachFlags))
	cmd.Dir = "/"
	cmd.Env = minimalEnv()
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
	// The attach itself gets the first reply.
	c.pending = []*call{{commandCount: 1, onReply: func(_ [][]string, err error) { attached <- err }}}
	c.sending.Lock()
	go func() {
		// Until the attach is done, commands have no session to act on, and disconnecting would crash tmux 3.3.
		select {
		case <-attached:
		case <-c.done:
		case <-time.After(commandTimeout):
		}
		c.sending.Unlock()
		<-closing
		// Kill the client. If it were asked to detach, it would first wait for all of its output to be read.
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // It may have exited already.
		stdin.Close()
		stdout.Close()
		_ = cmd.Wait() // The error only says that it was killed.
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

// send sends commands without waiting. The reading goroutine calls onReply, in order with
// the notifications. onReply is never called if the client ends first.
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

// runAfter is like run, but sleeps between sending the commands and waiting for their replies.
func (c *controlClient) runAfter(ctx context.Context, pause time.Duration, commands ...string) ([][]string, error) {
	var replies [][]string
	answer := make(chan error, 1)
	c.send(func(got [][]string, err error) {
		replies = got
		answer <- err
	}, commands...)
	time.Sleep(pause)
	// If the server hangs, this client is useless. Closing it also unblocks any later write.
	timeout := time.AfterFunc(commandTimeout, c.close)
	defer timeout.Stop()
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

// read handles the client's output until it ends.
func (c *controlClient) read(stdout io.Reader) {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(make([]byte, readBufferSize), maxLineLength)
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

// readReply reads a reply, up to the line that repeats the tag of its %begin.
// Only the tag can be trusted, because captured text may look like any line of the protocol.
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

// deliverReply adds a reply to the oldest call, and completes the call if that was its last reply.
// An error also completes it, because tmux then skips the rest of the list.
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

// unescape decodes the octal escapes, such as \033, in which tmux sends raw bytes.
func unescape(text []byte) []byte {
	raw := make([]byte, 0, len(text))
	for {
		at := bytes.IndexByte(text, '\\')
		if at < 0 || at+3 >= len(text) {
			return append(raw, text...)
		}
		raw = append(raw, text[:at]...)
		raw = append(raw, (text[at+1]-'0')<<6|(text[at+2]-'0')<<3|(text[at+3]-'0'))
		text = text[at+4:]
	}
}
