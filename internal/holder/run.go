package holder

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/holder/host"
	"github.com/andon/andon/internal/lib/process"
	"github.com/andon/andon/internal/sandbox/bridge"
	"github.com/andon/andon/internal/sandbox/filesync"
	"github.com/andon/andon/internal/worker/runtime"
)

const (
	setupLimit = 30 * time.Minute
	// A program that fails within earlyExit is taken not to have started.
	earlyExit = 2 * time.Second
	// lastWordsPatience is how long a driver gets to read what a dead agent had written.
	lastWordsPatience = 2 * time.Second
)

// outcome is how a run ended, and the output that explains that, if any does.
type outcome struct {
	api.SessionEnded
	explanation *tail
}

// explain puts what happened before any cause that is known.
func (o *outcome) explain(format string, args ...any) {
	o.Error = strings.TrimSpace(fmt.Sprintf(format, args...) + "\n" + o.Error)
}

func failed(err error) outcome {
	if errors.Is(err, bridge.ErrStopped) {
		return outcome{SessionEnded: api.SessionEnded{Reason: api.Stopped}}
	}
	return outcome{SessionEnded: api.SessionEnded{Reason: api.Failed, Error: err.Error()}}
}

func (h *holder) program(argv, env []string) host.Program {
	own := []string{"TERM=" + os.Getenv("TERM"), process.MarkVariable + "=" + string(h.folder), api.DeskVariable + "=" + h.launch.DeskSocket}
	return host.Program{Argv: argv, Env: slices.Concat(env, own), Dir: filepath.Join(h.launch.Dir, h.launch.Subdir)}
}

func (h *holder) run() outcome {
	if h.box != nil {
		if end, entered := h.enterBox(); !entered {
			return end
		}
	}
	if h.launch.JobOutput != "" {
		return h.runJob()
	}
	if h.launch.Setup != "" {
		end, passed := h.runSetup()
		if h.box != nil {
			_ = h.box.Sync(context.Background(), filesync.Work) // Only files that are out by now count as the setup's.
		}
		h.state.update(func(s *runtime.State) { s.SetupEnded = time.Now().UnixNano() })
		if !passed {
			return end
		}
		time.Sleep(20 * time.Millisecond) // File times lag the clock by a tick, and the agent's must be later than that.
	}
	if state := h.state.update(func(s *runtime.State) { s.SetUp = true }); h.launch.Setup != "" {
		_ = h.folder.saveState(state) // The next run must know not to repeat the setup. If it can't, that is all it costs.
	}
	argv, env, err := h.desk.Driver().Prepare(h.launch.Argv, h.launch.Env)
	switch {
	case err != nil:
		return failed(err)
	case h.desk.Protocol == api.ProtocolTerminal:
		return h.runInTerminal(h.program(argv, env))
	}
	return h.runStructured(h.program(argv, env))
}

func (h *holder) runSetup() (end outcome, passed bool) {
	h.say("\x1b[2m$ " + h.launch.Setup + "\x1b[0m")
	script := h.launch.Setup
	if h.box != nil {
		script = "trap '' HUP; " + script // There its exit hangs up on any server that it has started.
	}
	setup := h.program([]string{"/bin/sh", "-c", script}, append(slices.Clone(h.launch.Env), "PWD="+h.launch.Dir))
	setup.Dir = h.launch.Dir
	exit, err := h.site.Start(setup)
	if err != nil {
		return failed(err), false
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), setupLimit, fmt.Errorf("the repo's setup did not finish in %v", setupLimit))
	defer cancel()
	end = h.supervise(ctx, exit)
	if end.Reason != api.Exited || *end.ExitCode == 0 {
		return end, end.Reason == api.Exited
	}
	end.Reason = api.Failed
	end.explain("the repo's setup exited with %d; fix it, then resume the session", *end.ExitCode)
	end.explanation = &h.recorder.tail
	return end, false
}

// drive runs the desk. The context ends if the driver fails, and the channel closes when it returns.
func (h *holder) drive(program agent.Program) (_ context.Context, cancel func(), done <-chan struct{}) {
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

func (h *holder) runInTerminal(program host.Program) outcome {
	began := time.Now()
	exit, err := h.site.Start(program)
	if err != nil {
		return failed(err)
	}
	ctx, cancel, _ := h.drive(agent.Program{Terminal: &pane{h.site, h.local, h.recorder, h.launch.Tmux, began}})
	defer cancel()
	end := h.supervise(ctx, exit)
	if end.Reason == api.Exited && *end.ExitCode != 0 && time.Since(began) < earlyExit {
		end.explain("%s exited with %d as soon as it started", program.Argv[0], *end.ExitCode)
		end.explanation = &h.recorder.tail
	}
	return end
}

// runStructured keeps the agent on pipes, and a shell in the terminal.
func (h *holder) runStructured(program host.Program) outcome {
	release, hasCore := agent.TakeCore(h.folder.cores())
	defer release()
	program.LowPriority = !hasCore
	ends, exit, err := h.site.StartPiped(program)
	if err != nil {
		return failed(err)
	}
	defer ends.Close()
	stderr, stderrRead := &tail{}, make(chan struct{})
	go func() {
		defer close(stderrRead)
		_, _ = io.Copy(stderr, ends.Stderr) // It ends with the agent.
	}()
	ctx, cancel, driven := h.drive(agent.Program{Stdin: ends.Stdin, Stdout: ends.Stdout})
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
		if h.desk.IsReady() {
			end.explain("the agent, %s, exited with %d; resume the session to go on", program.Argv[0], *end.ExitCode)
		} else {
			end.Reason = api.Failed
			end.explain("%s exited with %d before it was ready", program.Argv[0], *end.ExitCode)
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
		exit, err := h.site.Start(h.program(h.launch.Shell, h.launch.Env))
		if err != nil {
			h.say("andon: " + err.Error())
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

// supervise waits until something ends a program. The end of ctx fails it, with its cause.
func (h *holder) supervise(ctx context.Context, exit <-chan host.Exit) outcome {
	var end api.SessionEnded
	select {
	case how := <-exit:
		end = api.SessionEnded{Reason: api.Exited, ExitCode: &how.Code, Error: how.Cause}
		if how.Lost || how.Code > host.SignalBase && h.hangsUpWithin(shutdownSkew) {
			end = api.SessionEnded{Reason: api.Lost, Error: how.Cause}
		}
	case <-h.stopped:
		h.endChildren()
		end.Reason = api.Stopped
		select {
		case how := <-exit:
			if !how.Lost {
				end.ExitCode = &how.Code
			}
		case <-time.After(time.Second):
		}
	case <-ctx.Done():
		return failed(context.Cause(ctx))
	case <-h.hangup:
		end.Reason = api.Lost
	}
	return outcome{SessionEnded: end}
}

// say prints a line of our own. A terminal that leads to a sandbox is raw, and adds no carriage returns.
func (h *holder) say(text string) {
	text += "\n"
	if h.box != nil {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	fmt.Print(text)
}
