package kubernetes

import (
	"context"
	"io"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/sandbox/engine"
)

func (e Engine) Console(ctx context.Context, sb engine.Sandbox) (console engine.Console, err error) {
	err = callOnPod(ctx, sb, func(ctx context.Context, c cluster, _ *corev1.Pod) error {
		if sb.TTY {
			console, err = c.attach(ctx, sb)
		} else {
			console, err = c.openLogConsole(ctx, sb)
		}
		return err
	})
	return console, err
}

// terminal is the console of a container with a TTY.
type terminal struct {
	io.ReadWriteCloser
	sizes chan *remotecommand.TerminalSize
	ended chan struct{}
}

func (c cluster) attach(ctx context.Context, sb engine.Sandbox) (engine.Console, error) {
	t := &terminal{sizes: make(chan *remotecommand.TerminalSize), ended: make(chan struct{})}
	stream, err := open(ctx, func(ctx context.Context, input io.Reader, output io.Writer) error {
		defer close(t.ended)
		return c.stream(ctx, sb, nil, remotecommand.StreamOptions{Stdin: input, Stdout: output, Tty: true, TerminalSizeQueue: t})
	})
	if err != nil {
		return nil, err
	}
	t.ReadWriteCloser = stream
	return t, nil
}

func (t *terminal) Resize(ctx context.Context, size api.Size) error {
	select {
	case t.sizes <- &remotecommand.TerminalSize{Width: uint16(size.Cols), Height: uint16(size.Rows)}:
		return nil
	case <-t.ended:
		return io.ErrClosedPipe
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Next is called by client-go for each size to send. It returns nil when the attachment has ended.
func (t *terminal) Next() *remotecommand.TerminalSize {
	select {
	case size := <-t.sizes:
		return size
	case <-t.ended:
		return nil
	}
}

func (c cluster) openLogConsole(ctx context.Context, sb engine.Sandbox) (engine.Console, error) {
	return engine.LogConsole(ctx, c.pods(http.MethodGet).Name(sb.Name).SubResource("log").Param("container", containerName).Param("follow", "true").Stream)
}
