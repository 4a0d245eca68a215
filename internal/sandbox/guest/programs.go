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
	env[api.DeskVariable] = controllerSocket
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}

func (g *guest) end(processMark string) {
	if processMark == "" {
		g.End()
	} else {
		process.End(func() []int { return process.Marked(processMark) }, host.StopGrace)
	}
}

func (g *guest) start(req Start) (pipes host.Pipes, exit <-chan host.Exit, err error) {
	switch {
	case req.Wiring == Piped:
		return g.StartPiped(req.Program)
	case req.Wiring == AsJob:
		var output *os.File
		pipes.Stdout, output, err = os.Pipe()
		if err == nil {
			defer output.Close()
			exit, err = g.StartWriting(req.Program, output)
		}
	case g.console.plain != nil:
		exit, err = g.StartWriting(req.Program, g.console.plain)
	default:
		exit, err = g.Start(req.Program)
	}
	return pipes, exit, err
}

// isInWorktree reports whether a program is named by a relative path, so that no image could provide it.
func isInWorktree(program string) bool {
	return strings.Contains(program, "/") && !strings.HasPrefix(program, "/")
}

// run starts a program, and forwards its input and output until it has ended.
func (g *guest) run(stream Stream, req Start) {
	req.Env = environment(req.Env)
	processMark := environ.Get(req.Env, process.MarkVariable)
	whyKilled := g.watchKills()
	pipes, exit, err := g.start(req)
	if problem, missing := errors.AsType[*api.Problem](err); missing && !isInWorktree(req.Argv[0]) {
		err = problem.WithHint("it must be in the sandbox's image: add it there, or choose an image that has it")
	}
	_ = stream.Send(Reply{}.WithError(err)) // A broken stream is noticed below.
	if err != nil {
		return
	}
	var sending sync.Mutex
	send := func(chunk Chunk) {
		sending.Lock()
		defer sending.Unlock()
		_ = stream.Send(chunk) // A caller that has gone must not block the program.
	}
	var copying sync.WaitGroup
	for i, output := range []io.ReadCloser{pipes.Stdout, pipes.Stderr} {
		if output != nil {
			copying.Go(func() { sendOutput(output, i == 1, send) })
		}
	}
	// End the job only once, because a later job may reuse the process mark.
	endJob := sync.OnceFunc(func() { g.end(processMark) })
	go func() {
		receiveInput(stream, pipes.Stdin)
		if req.Wiring == AsJob {
			endJob() // The job's holder has gone.
		}
	}()

	how := <-exit
	if how.Code == host.SignalBase+int(syscall.SIGKILL) {
		how.Cause = whyKilled()
	}
	if output, isFile := pipes.Stdout.(*os.File); isFile && req.Wiring == AsJob {
		endJob()
		_ = output.SetReadDeadline(time.Now().Add(finishTimeout)) // A daemon that no longer has the job's process mark may keep the pipe open.
		copying.Wait()
	}
	send(Chunk{Exit: &how})
	copying.Wait()
}

func sendOutput(output io.ReadCloser, stderr bool, send func(Chunk)) {
	defer output.Close()
	buffer := make([]byte, 64<<10)
	for {
		n, err := output.Read(buffer)
		if err != nil {
			return
		}
		send(Chunk{Data: buffer[:n], Stderr: stderr})
	}
}

// receiveInput forwards a program's input until the caller closes the stream.
func receiveInput(stream Stream, input io.WriteCloser) {
	if input != nil {
		defer input.Close()
	}
	for {
		var chunk Chunk
		if stream.Receive(&chunk) != nil {
			return
		}
		if input != nil {
			_, _ = input.Write(chunk.Data) // If the program has ended, its exit reports that.
		}
	}
}
