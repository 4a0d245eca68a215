package holder

import (
	"context"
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
	"github.com/andon/andon/internal/sandbox/filesync"
	"github.com/andon/andon/internal/worker/runtime"
)

const (
	setupTimeout = 30 * time.Minute
	// fileClockLag is how far the modification times of files can be behind the real clock.
	fileClockLag = 20 * time.Millisecond
	// earlyExitWindow is how long a program counts as starting. A failure within that time
	// is reported as a failed start.
	earlyExitWindow = 2 * time.Second
	// lastOutputTimeout is how long a driver has to read what an agent wrote before it exited.
	lastOutputTimeout = 2 * time.Second
	// exitCodeTimeout is how long to wait for the exit code of a program that was stopped.
	exitCodeTimeout = time.Second
	// shellRestartDelay keeps a shell that always fails from using all of a CPU.
	shellRestartDelay = 250 * time.Millisecond
	// shutdownSkew is the most time between the signal that a system shutdown sends to a program and the
	// one that it sends to the holder.
	shutdownSkew = 200 * time.Millisecond
)

// run runs the job, or the setup and then the agent. It returns when the last of them has ended.
func (h *holder) run() outcome {
	if h.sandbox != nil {
		if end, ready := h.awaitSandbox(); !ready {
			return end
		}
	}
	if h.launch.isJob() {
		return h.runJob()
	}
	if end, passed := h.runSetup(); !passed {
		return end
	}
	argv, env, err := h.controller.Driver().Prepare(h.launch.Argv, h.launch.Env)
	if err != nil {
		return failed(err)
	}
	program := h.newProgram(argv, env)
	if h.controller.Protocol == api.ProtocolTerminal {
		return h.runInTerminal(program)
	}
	return h.runOnPipes(program)
}

// newProgram adds the working folder and the holder's own variables to a command.
func (h *holder) newProgram(argv, env []string) host.Program {
	ownEnv := []string{
		"TERM=" + os.Getenv("TERM"),
		process.MarkVariable + "=" + string(h.folder),
		api.DeskVariable + "=" + h.launch.ControllerSocket,
	}
	return host.Program{Argv: argv, Env: slices.Concat(env, ownEnv), Dir: filepath.Join(h.launch.Dir, h.launch.Subdir)}
}

// runSetup runs the repo's setup command, if there is one, and records the result in the state.
func (h *holder) runSetup() (end outcome, passed bool) {
	markSetupPassed := func(s *runtime.State) { s.SetupPassed = true }
	if h.launch.Setup == "" {
		h.state.update(markSetupPassed)
		return outcome{}, true
	}
	end, passed = h.runSetupCommand()
	if h.sandbox != nil {
		// Files that are copied out after SetupEndedAt would count as the session's work.
		_ = h.sandbox.Sync(context.Background(), filesync.DepthWork) // The bridge reports a failure itself.
	}
	h.state.update(func(s *runtime.State) { s.SetupEndedAt = time.Now().UnixNano() })
	if !passed {
		return end, false
	}
	time.Sleep(fileClockLag) // Every file that the agent writes must be newer than SetupEndedAt.
	state := h.state.update(markSetupPassed)
	_ = h.folder.saveState(state) // If this fails, the next run may repeat the setup, which is harmless.
	return end, true
}

func (h *holder) runSetupCommand() (end outcome, passed bool) {
	const faint, plain = "\x1b[2m", "\x1b[0m"
	h.printLine(faint + "$ " + h.launch.Setup + plain)
	script := h.launch.Setup
	if h.sandbox != nil {
		// In a sandbox, the script's exit would send SIGHUP to any server that it has started.
		script = "trap '' HUP; " + script
	}
	setup := h.newProgram([]string{"/bin/sh", "-c", script}, append(slices.Clone(h.launch.Env), "PWD="+h.launch.Dir))
	setup.Dir = h.launch.Dir
	exit, err := h.host.Start(setup)
	if err != nil {
		return failed(err), false
	}
	tooSlow := fmt.Errorf("the repo's setup did not finish in %v", setupTimeout)
	ctx, cancel := context.WithTimeoutCause(context.Background(), setupTimeout, tooSlow)
	defer cancel()
	end = h.awaitEnd(ctx, exit)
	if end.Reason != api.Exited {
		return end, false
	}
	if *end.ExitCode == 0 {
		return end, true
	}
	end.Reason = api.Failed
	end.prependError("the repo's setup exited with %d; fix it, then resume the session", *end.ExitCode)
	end.output = &h.recorder.tail
	return end, false
}

// startController runs the controller in the background, until cancel is called. If the controller fails,
// the context ends with its error as the cause. done is closed when the controller has returned.
func (h *holder) startController(program agent.Program) (_ context.Context, cancel func(), done <-chan struct{}) {
	ctx, fail := context.WithCancelCause(context.Background())
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		if err := h.controller.Run(ctx, program); err != nil {
			fail(err)
		}
	}()
	return ctx, func() { fail(nil) }, returned
}

// runInTerminal runs a shell, a plain command, or an agent that is driven through its terminal.
func (h *holder) runInTerminal(program host.Program) outcome {
	started := time.Now()
	exit, err := h.host.Start(program)
	if err != nil {
		return failed(err)
	}
	terminal := &pane{Host: h.host, local: h.local, recorder: h.recorder, tmuxArgv: h.launch.TmuxArgv, started: started}
	ctx, cancel, _ := h.startController(agent.Program{Terminal: terminal})
	defer cancel()
	end := h.awaitEnd(ctx, exit)
	if end.Reason == api.Exited && *end.ExitCode != 0 && time.Since(started) < earlyExitWindow {
		end.prependError("%s exited with %d as soon as it started", program.Argv[0], *end.ExitCode)
		end.output = &h.recorder.tail
	}
	return end
}

// runOnPipes runs an agent that speaks a protocol on its stdin and stdout. The terminal gets a shell instead.
func (h *holder) runOnPipes(program host.Program) outcome {
	releaseCPU, hasCPU := claimCPU(h.folder.cpuLockDir())
	defer releaseCPU()
	program.LowPriority = !hasCPU
	pipes, exit, err := h.host.StartPiped(program)
	if err != nil {
		return failed(err)
	}
	defer pipes.Close()
	stderr := &tail{}
	stderrDone := make(chan struct{})
	go func() {
		defer close(stderrDone)
		_, _ = io.Copy(stderr, pipes.Stderr) // An error only means that the agent has exited.
	}()
	ctx, cancel, controllerDone := h.startController(agent.Program{Stdin: pipes.Stdin, Stdout: pipes.Stdout})
	defer cancel()
	go h.keepShellRunning()

	end := h.awaitEnd(ctx, exit)
	h.endPrograms() // The agent's child processes may be keeping the pipes open.
	for _, done := range []<-chan struct{}{controllerDone, stderrDone} {
		select {
		case <-done:
		case <-time.After(lastOutputTimeout):
		}
	}
	if end.Reason == api.Exited {
		if h.controller.IsReady() {
			end.prependError("the agent, %s, exited with %d; resume the session to go on", program.Argv[0], *end.ExitCode)
		} else {
			end.Reason = api.Failed
			end.prependError("%s exited with %d before it was ready", program.Argv[0], *end.ExitCode)
		}
	}
	if end.Error != "" {
		end.output = stderr
	}
	return end
}

// keepShellRunning starts a shell in the terminal, and a new one whenever it exits, until the run ends.
func (h *holder) keepShellRunning() {
	for {
		exit, err := h.host.Start(h.newProgram(h.launch.Shell, h.launch.Env))
		if err != nil {
			h.printLine("andon: " + err.Error())
			return
		}
		<-exit
		select {
		case <-h.ending:
			return
		case <-time.After(shellRestartDelay):
		}
	}
}

// awaitEnd waits until a program exits, the worker stops the run, or the terminal closes.
// If ctx ends first, the outcome is a failure with the context's cause.
func (h *holder) awaitEnd(ctx context.Context, exit <-chan host.Exit) outcome {
	select {
	case status := <-exit:
		return h.outcomeOf(status)
	case <-h.stopRequested:
		return h.stopProgram(exit)
	case <-ctx.Done():
		return failed(context.Cause(ctx))
	case <-h.hangup:
		return endedAs(api.Lost)
	}
}

// outcomeOf returns the outcome of a program that has exited. If a signal killed it and the holder
// gets a hangup at about the same time, the cause was a shutdown, and the run counts as lost.
func (h *holder) outcomeOf(status host.Exit) outcome {
	signaled := status.Code > host.SignalBase
	if status.Lost || signaled && h.hangsUpWithin(shutdownSkew) {
		return outcome{SessionEnded: api.SessionEnded{Reason: api.Lost, Error: status.Cause}}
	}
	return outcome{SessionEnded: api.SessionEnded{Reason: api.Exited, ExitCode: &status.Code, Error: status.Cause}}
}

func (h *holder) hangsUpWithin(timeout time.Duration) bool {
	select {
	case <-h.hangup:
		return true
	case <-time.After(timeout):
		return false
	}
}

// stopProgram ends the run's processes. The outcome has the program's exit code if that arrives in time.
func (h *holder) stopProgram(exit <-chan host.Exit) outcome {
	h.endPrograms()
	end := endedAs(api.Stopped)
	select {
	case status := <-exit:
		if !status.Lost {
			end.ExitCode = &status.Code
		}
	case <-time.After(exitCodeTimeout):
	}
	return end
}

// printLine shows a message from the holder in the terminal.
func (h *holder) printLine(text string) {
	text += "\n"
	if h.sandbox != nil {
		// The terminal of a sandboxed run is in raw mode, so it adds no carriage returns.
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	fmt.Print(text)
}
