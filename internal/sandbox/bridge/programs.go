package bridge

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/andon/andon/internal/holder/host"
	"github.com/andon/andon/internal/sandbox/guest"
)

// causeTimeout is how long to wait for the bridge to explain why a program ended or its stream broke.
const causeTimeout = 5 * time.Second

// Start makes a program the foreground job of the sandbox's terminal.
func (c *Client) Start(program host.Program) (<-chan host.Exit, error) {
	_, exit, err := c.start(guest.Start{Program: program, Wiring: guest.OnTerminal}, io.Discard, io.Discard, func() {})
	return exit, err
}

// StartJob runs a program with no input. In a sandbox of its own, the job writes to the console, which the bridge
// already copies to output.
func (c *Client) StartJob(program host.Program, output *os.File) (<-chan host.Exit, error) {
	if c.JobMark == "" {
		return c.Start(program)
	}
	_, exit, err := c.start(guest.Start{Program: program, Wiring: guest.AsJob}, output, output, func() {})
	return exit, err
}

// StartPiped runs a program on pipes. The caller closes them.
func (c *Client) StartPiped(program host.Program) (host.Pipes, <-chan host.Exit, error) {
	stdout, toStdout := io.Pipe()
	stderr, toStderr := io.Pipe()
	stream, exit, err := c.start(guest.Start{Program: program, Wiring: guest.Piped}, toStdout, toStderr, func() {
		toStdout.Close()
		toStderr.Close()
	})
	return host.Pipes{Stdin: input{stream}, Stdout: stdout, Stderr: stderr}, exit, err
}

type input struct{ stream guest.Stream }

func (i input) Write(data []byte) (int, error) {
	return len(data), i.stream.Send(guest.Chunk{Data: data})
}
func (i input) Close() error { return i.stream.Close() }

// start runs a program and copies its output in the background. It calls drained when there is no more output.
func (c *Client) start(req guest.Start, stdout, stderr io.Writer, drained func()) (guest.Stream, <-chan host.Exit, error) {
	stream, _, err := c.open(guest.Call{Start: &req})
	if err != nil {
		return stream, nil, err
	}
	exit := make(chan host.Exit, 1)
	go func() {
		defer stream.Close()
		exited := false
		for {
			var chunk guest.Chunk
			switch {
			case stream.Receive(&chunk) != nil:
				drained()
				if !exited {
					exit <- host.Exit{Lost: true, Cause: c.causeOfLoss().Error()}
				}
				return
			case chunk.Exit != nil && !exited:
				exit <- c.explain(*chunk.Exit)
				exited = true
			case chunk.Stderr:
				_, _ = stderr.Write(chunk.Data) // The reader may have gone.
			default:
				_, _ = stdout.Write(chunk.Data)
			}
		}
	}()
	return stream, exit, nil
}

// explain adds a cause to an exit by SIGTERM, which may have been the engine's first step in stopping the sandbox.
func (c *Client) explain(how host.Exit) host.Exit {
	how.Cause = fmt.Sprintf("%.1000s", how.Cause)
	if how.Code == host.SignalBase+int(syscall.SIGTERM) {
		ctx, cancel := context.WithTimeout(context.Background(), causeTimeout)
		defer cancel()
		reply, _ := c.ask(ctx, request{StopReason: true}) // Without an answer, the exit is reported with no cause.
		how.Cause = reply.Error
	}
	return how
}

// causeOfLoss returns why the sandbox ended, after a program's stream broke.
func (c *Client) causeOfLoss() error {
	ctx, cancel := context.WithTimeout(context.Background(), causeTimeout)
	defer cancel()
	err := c.watchStatus(ctx, func(status) bool { return false })
	if ctx.Err() != nil {
		err = nil
	}
	return cmp.Or(err, errNoBridge)
}
