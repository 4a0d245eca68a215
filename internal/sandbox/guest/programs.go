package guest

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/host"
	"github.com/andon/andon/internal/lib/environ"
	"github.com/andon/andon/internal/lib/process"
)

const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// environment returns the image's environment, overridden by the given variables.
func environment(given []string) (list []string) {
	env := map[string]string{}
	for _, variable := range slices.Concat(os.Environ(), given) {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	env["PATH"] = BinDir + ":" + cmp.Or(env["PATH"], defaultPath)
	env[api.DeskVariable] = deskSocket
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}

func (g *guest) end(mark string) {
	if mark == "" {
		g.End()
	} else {
		process.End(func() []int { return process.Marked(mark) }, host.StopGrace)
	}
}

func (g *guest) start(asked Start) (pipes host.Pipes, exit <-chan host.Exit, err error) {
	switch {
	case asked.Wiring == Piped:
		return g.StartPiped(asked.Program)
	case asked.Wiring == AsJob:
		var output *os.File
		pipes.Stdout, output, err = os.Pipe()
		if err == nil {
			defer output.Close()
			exit, err = g.StartWriting(asked.Program, output)
		}
	case g.console.plain != nil:
		exit, err = g.StartWriting(asked.Program, g.console.plain)
	default:
		exit, err = g.Start(asked.Program)
	}
	return pipes, exit, err
}

// isInWorktree reports whether a program is named by a relative path, so that no image could provide it.
func isInWorktree(program string) bool {
	return strings.Contains(program, "/") && !strings.HasPrefix(program, "/")
}

// run starts a program, and forwards its input and output until it has ended.
func (g *guest) run(stream Stream, asked Start) {
	asked.Env = environment(asked.Env)
	mark := environ.Get(asked.Env, process.MarkVariable)
	whyKilled := g.watchKills()
	pipes, exit, err := g.start(asked)
	if problem, missing := errors.AsType[*api.Problem](err); missing && !isInWorktree(asked.Argv[0]) {
		err = problem.WithHint("it must be in the sandbox's image: add it there, or choose an image that has it")
	}
	_ = stream.Send(Reply{}.Failing(err)) // A broken stream is noticed below.
	if err != nil {
		return
	}
	var sending sync.Mutex
	send := func(piece Piece) {
		sending.Lock()
		defer sending.Unlock()
		_ = stream.Send(piece) // A caller that has gone must not block the program.
	}
	var copying sync.WaitGroup
	for i, output := range []io.ReadCloser{pipes.Stdout, pipes.Stderr} {
		if output != nil {
			copying.Go(func() { sendOutput(output, i == 1, send) })
		}
	}
	// End the job only once, because a later job may reuse the mark.
	endJob := sync.OnceFunc(func() { g.end(mark) })
	go func() {
		receiveInput(stream, pipes.Stdin)
		if asked.Wiring == AsJob {
			endJob() // The job's holder has gone.
		}
	}()

	how := <-exit
	if how.Code == host.SignalBase+int(syscall.SIGKILL) {
		how.Cause = whyKilled()
	}
	if output, isFile := pipes.Stdout.(*os.File); isFile && asked.Wiring == AsJob {
		endJob()
		_ = output.SetReadDeadline(time.Now().Add(finishPatience)) // A daemon that dropped its mark may keep the pipe open.
		copying.Wait()
	}
	send(Piece{Exit: &how})
	copying.Wait()
}

func sendOutput(output io.ReadCloser, stderr bool, send func(Piece)) {
	defer output.Close()
	buffer := make([]byte, 64<<10)
	for {
		n, err := output.Read(buffer)
		if err != nil {
			return
		}
		send(Piece{Data: buffer[:n], Stderr: stderr})
	}
}

// receiveInput forwards a program's input until the caller closes the stream.
func receiveInput(stream Stream, input io.WriteCloser) {
	if input != nil {
		defer input.Close()
	}
	for {
		var piece Piece
		if stream.Receive(&piece) != nil {
			return
		}
		if input != nil {
			_, _ = input.Write(piece.Data) // If the program has ended, its exit reports that.
		}
	}
}
