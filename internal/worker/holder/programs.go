package holder

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/process"
	"github.com/andon/andon/internal/worker/agent/desk"
	"github.com/andon/andon/internal/worker/runtime"
)

const (
	setupLimit = 30 * time.Minute
	// A program that fails within earlyExit is taken not to have started.
	earlyExit = 2 * time.Second
	// lastWordsPatience is how long a driver gets to read what a dead agent had written.
	lastWordsPatience = 2 * time.Second
	// maxJobOutput ends a job before it fills the disk.
	maxJobOutput = 256 << 20
)

// outcome is how a run ended, and the output that explains that, if any does.
type outcome struct {
	api.SessionEnded
	explanation *tail
}

func failed(err error) outcome {
	return outcome{SessionEnded: api.SessionEnded{Reason: api.Failed, Error: err.Error()}}
}

func (h *holder) child(argv, env []string) child {
	own := []string{"TERM=" + os.Getenv("TERM"), process.MarkVariable + "=" + string(h.folder), api.DeskVariable + "=" + h.launch.DeskSocket}
	return child{argv: argv, env: slices.Concat(env, own), dir: h.launch.Dir}
}

func (h *holder) run() outcome {
	if h.launch.JobOutput != "" {
		return h.runJob()
	}
	if h.launch.Setup != "" {
		if end, passed := h.runSetup(); !passed {
			return end
		}
	}
	// The next run must know not to repeat the setup. If it can't, that is all it costs.
	_ = h.folder.saveState(h.state.update(func(s *runtime.State) { s.SetUp = true }))
	argv, env, err := h.desk.Driver().Prepare(h.launch.Argv, h.launch.Env)
	switch {
	case err != nil:
		return failed(err)
	case h.desk.Protocol == api.ProtocolTerminal:
		return h.runInTerminal(h.child(argv, env))
	}
	return h.runStructured(h.child(argv, env))
}

func (h *holder) runSetup() (end outcome, passed bool) {
	fmt.Printf("\x1b[2m$ %s\x1b[0m\n", h.launch.Setup)
	exit, err := h.children.start(h.child([]string{"/bin/sh", "-c", h.launch.Setup}, h.launch.Env))
	if err != nil {
		return failed(err), false
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), setupLimit, fmt.Errorf("the repo's setup did not finish in %v", setupLimit))
	defer cancel()
	if end = h.supervise(ctx, exit); end.Reason != api.Exited || *end.ExitCode == 0 {
		return end, end.Reason == api.Exited
	}
	end.Reason, end.Error = api.Failed, fmt.Sprintf("the repo's setup exited with %d; mend it, then resume the session", *end.ExitCode)
	end.explanation = &h.recorder.tail
	return end, false
}

// drive runs the desk. The context ends if the driver fails, and the channel closes when it returns.
func (h *holder) drive(program desk.Program) (_ context.Context, cancel func(), done <-chan struct{}) {
	ctx, fail := context.WithCancelCause(context.Background())
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		if err := h.desk.Run(ctx, program); err != nil {
			fail(err)
		}
	}()
	return ctx, func() { fail(nil) }, returned
}

func (h *holder) runInTerminal(program child) outcome {
	began := time.Now()
	exit, err := h.children.start(program)
	if err != nil {
		return failed(err)
	}
	ctx, cancel, _ := h.drive(desk.Program{Terminal: &pane{h.children, h.recorder, h.launch.Tmux, began}})
	defer cancel()
	end := h.supervise(ctx, exit)
	if end.Reason == api.Exited && *end.ExitCode != 0 && time.Since(began) < earlyExit {
		end.Error = fmt.Sprintf("%s exited with %d as soon as it started", program.argv[0], *end.ExitCode)
		end.explanation = &h.recorder.tail
	}
	return end
}

// runStructured keeps the agent on pipes, and a shell in the terminal.
func (h *holder) runStructured(program child) outcome {
	program.yields = true
	ends, exit, err := h.children.startPiped(program)
	if err != nil {
		return failed(err)
	}
	defer ends.close()
	stderr, stderrRead := &tail{}, make(chan struct{})
	go func() {
		defer close(stderrRead)
		_, _ = io.Copy(stderr, ends.stderr) // It ends with the agent.
	}()
	ctx, cancel, driven := h.drive(desk.Program{Stdin: ends.stdin, Stdout: ends.stdout})
	defer cancel()
	go h.keepShell()

	end := h.supervise(ctx, exit)
	h.endChildren() // Its tools may be holding the pipes open.
	for _, done := range []<-chan struct{}{driven, stderrRead} {
		select {
		case <-done:
		case <-time.After(lastWordsPatience):
		}
	}
	if end.Reason == api.Exited {
		end.Error = fmt.Sprintf("the agent, %s, exited with %d; resume the session to go on", program.argv[0], *end.ExitCode)
		if !h.desk.IsReady() {
			end.Reason, end.Error = api.Failed, fmt.Sprintf("%s exited with %d before it was ready", program.argv[0], *end.ExitCode)
		}
	}
	if end.Error != "" {
		end.explanation = stderr
	}
	return end
}

// keepShell gives a structured session's terminal a new shell whenever the last one exits.
func (h *holder) keepShell() {
	for {
		exit, err := h.children.start(h.child(h.launch.Shell, h.launch.Env))
		if err != nil {
			fmt.Println("andon:", err)
			return
		}
		<-exit
		select {
		case <-h.ending:
			return
		case <-time.After(250 * time.Millisecond):
		}
	}
}

func (h *holder) runJob() outcome {
	input, err := os.Open(os.DevNull)
	if err != nil {
		return failed(err)
	}
	defer input.Close()
	output, err := os.OpenFile(h.launch.JobOutput, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return failed(err)
	}
	defer output.Close()
	program := h.child(h.launch.Argv, h.launch.Env)
	program.files = []*os.File{input, output, output}
	exit, err := h.children.start(program)
	if err != nil {
		return failed(err)
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), h.launch.TimeLimit, fmt.Errorf("it did not finish in %v", h.launch.TimeLimit))
	defer cancel()
	ctx, fail := context.WithCancelCause(ctx)
	go func() {
		for range time.Tick(100 * time.Millisecond) {
			if info, err := output.Stat(); err != nil || info.Size() > maxJobOutput {
				fail(fmt.Errorf("it wrote more than %d MiB", maxJobOutput>>20))
				return
			}
		}
	}()
	return h.supervise(ctx, exit)
}

// supervise waits until something ends a program. The end of ctx fails it, with its cause.
func (h *holder) supervise(ctx context.Context, exit <-chan int) outcome {
	var end api.SessionEnded
	select {
	case code := <-exit:
		end = api.SessionEnded{Reason: api.Exited, ExitCode: &code}
		if code > signalBase && h.hangsUpWithin(shutdownSkew) {
			end = api.SessionEnded{Reason: api.Lost}
		}
	case <-h.stopped:
		h.endChildren()
		end.Reason = api.Stopped
		select {
		case code := <-exit:
			end.ExitCode = &code
		case <-time.After(time.Second):
		}
	case <-ctx.Done():
		return failed(context.Cause(ctx))
	case <-h.hangup:
		end.Reason = api.Lost
	}
	return outcome{SessionEnded: end}
}
