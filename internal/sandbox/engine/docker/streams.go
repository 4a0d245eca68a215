package docker

import (
	"context"
	"errors"
	"io"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/sandbox/engine"
)

// detachKeys is a sequence that no UTF-8 text contains. Detaching can't be turned off, and the default keys would
// hold back each Ctrl-P.
const detachKeys = "\xff,\xfe,\xfd,\xfc,\xfb,\xfa,\xf9,\xf8"

var errStopped = errors.New("the container is not running")

func (e Engine) Console(ctx context.Context, sb engine.Sandbox) (console engine.Console, err error) {
	err = e.callOnContainer(ctx, sb, callTimeout, func(ctx context.Context, docker *client.Client, found container.InspectResponse) error {
		if !found.State.Running {
			return errStopped // An attachment would wait silently for the container's next start.
		}
		if !sb.TTY {
			console, err = openOutputConsole(ctx, docker, found.ID)
			return err
		}
		attached, err := docker.ContainerAttach(ctx, found.ID, client.ContainerAttachOptions{
			Stream: true, Stdin: true, Stdout: true, Stderr: true, DetachKeys: detachKeys,
		})
		if err == nil {
			console = terminal{attached.Conn, docker, found.ID}
		}
		return err
	})
	return console, err
}

// terminal is the console of a container with a TTY.
type terminal struct {
	io.ReadWriteCloser
	docker *client.Client
	id     string
}

func (t terminal) Resize(ctx context.Context, size api.Size) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	defer t.docker.Close() // This closes only its idle connections.
	_, err := t.docker.ContainerResize(ctx, t.id, client.ContainerResizeOptions{Width: uint(size.Cols), Height: uint(size.Rows)})
	return explain(t.docker, err)
}

func openOutputConsole(ctx context.Context, docker *client.Client, id string) (engine.Console, error) {
	return engine.LogConsole(ctx, func(ctx context.Context) (io.ReadCloser, error) {
		attached, err := docker.ContainerAttach(ctx, id, client.ContainerAttachOptions{Stream: true, Stdout: true, Stderr: true})
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, attached.Close)
		output, writer := io.Pipe()
		go func() {
			_, err := stdcopy.StdCopy(writer, writer, attached.Reader)
			writer.CloseWithError(err)
		}()
		return output, nil
	})
}

func (e Engine) Dial(ctx context.Context, sb engine.Sandbox) (stream io.ReadWriteCloser, err error) {
	err = e.callOnContainer(ctx, sb, callTimeout, func(ctx context.Context, docker *client.Client, found container.InspectResponse) error {
		if !found.State.Running {
			return errStopped
		}
		created, err := docker.ExecCreate(ctx, found.ID, client.ExecCreateOptions{
			Cmd: []string{sb.Program(), engine.DialArgument}, WorkingDir: "/", AttachStdin: true, AttachStdout: true, AttachStderr: true,
		})
		if err != nil {
			return err
		}
		attached, err := docker.ExecAttach(ctx, created.ID, client.ExecAttachOptions{})
		if err != nil {
			return err
		}
		output, writer := io.Pipe()
		go func() {
			var stderr engine.Stderr
			_, err := stdcopy.StdCopy(writer, &stderr, attached.Reader)
			writer.CloseWithError(stderr.ErrorOr(err))
		}()
		stream = command{output, attached.Conn}
		return nil
	})
	return stream, err
}

// command is the output and input of a program that runs in a container.
type command struct {
	*io.PipeReader
	io.WriteCloser
}

func (c command) Close() error { return errors.Join(c.WriteCloser.Close(), c.PipeReader.Close()) }
