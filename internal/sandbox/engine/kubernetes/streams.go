package kubernetes

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/andon/andon/internal/sandbox/engine"
)

// stream attaches to a sandbox's container or, given a command, runs it there. It returns when the attachment or
// the command ends. It falls back to SPDY, because clusters before 1.30 and some proxies do not accept WebSockets.
func (c cluster) stream(ctx context.Context, sb engine.Sandbox, command []string, options remotecommand.StreamOptions) error {
	action := "exec"
	if command == nil {
		action = "attach"
	}
	request := c.pods(http.MethodPost).Name(sb.Name).SubResource(action).Param("container", containerName).
		Param("stdin", strconv.FormatBool(options.Stdin != nil)).Param("stdout", strconv.FormatBool(options.Stdout != nil)).
		Param("stderr", strconv.FormatBool(options.Stderr != nil)).Param("tty", strconv.FormatBool(options.Tty))
	for _, word := range command {
		request.Param("command", word)
	}
	webSocket, err := remotecommand.NewWebSocketExecutor(c.config, http.MethodGet, request.URL().String())
	if err != nil {
		return err
	}
	err = webSocket.StreamWithContext(ctx, options)
	if !httpstream.IsUpgradeFailure(err) && !httpstream.IsHTTPSProxyError(err) {
		return err
	}
	spdy, err := remotecommand.NewSPDYExecutor(c.config, http.MethodPost, request.URL())
	if err != nil {
		return err
	}
	return spdy.StreamWithContext(ctx, options)
}

// exec runs a command in the container. If the command fails, its error output becomes the error.
func (c cluster) exec(ctx context.Context, sb engine.Sandbox, command []string, input io.Reader, output io.Writer) error {
	var stderr engine.Stderr
	err := c.stream(ctx, sb, command, remotecommand.StreamOptions{Stdin: input, Stdout: output, Stderr: &stderr})
	if err == nil || ctx.Err() != nil {
		return err
	}
	return stderr.ErrorOr(err)
}

func (e Engine) Dial(ctx context.Context, sb engine.Sandbox) (stream io.ReadWriteCloser, err error) {
	err = callOnPod(ctx, sb, func(ctx context.Context, c cluster, _ *corev1.Pod) error {
		stream, err = open(ctx, func(ctx context.Context, input io.Reader, output io.Writer) error {
			return c.exec(ctx, sb, []string{sb.Program(), engine.DialArgument}, input, output)
		})
		return err
	})
	return stream, err
}

// duplex is this side's end of a stream that client-go forwards.
type duplex struct {
	output *io.PipeReader
	input  *io.PipeWriter
	cancel context.CancelFunc
}

// open runs forward in the background until the returned stream is closed. It returns once forward has connected.
func open(ctx context.Context, forward func(ctx context.Context, input io.Reader, output io.Writer) error) (io.ReadWriteCloser, error) {
	streamCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	theirInput, input := io.Pipe()
	output, theirOutput := io.Pipe()
	stream := duplex{output, input, cancel}

	connected := make(chan struct{})
	ended := make(chan error, 1)
	go func() {
		defer cancel()
		// client-go's first read of the input is the only sign that it has connected.
		err := forward(streamCtx, notifyingReader{theirInput, sync.OnceFunc(func() { close(connected) })}, theirOutput)
		theirInput.CloseWithError(err)
		theirOutput.CloseWithError(err)
		ended <- err
	}()
	select {
	case <-connected:
		return stream, nil
	case err := <-ended:
		return stream, err
	case <-ctx.Done():
		return nil, errors.Join(ctx.Err(), stream.Close())
	}
}

func (d duplex) Read(p []byte) (int, error)  { return d.output.Read(p) }
func (d duplex) Write(p []byte) (int, error) { return d.input.Write(p) }

func (d duplex) Close() error {
	d.cancel()
	return errors.Join(d.input.Close(), d.output.Close())
}

// notifyingReader calls a function before each read.
type notifyingReader struct {
	reader io.Reader
	notify func()
}

func (a notifyingReader) Read(p []byte) (int, error) {
	a.notify()
	return a.reader.Read(p)
}
