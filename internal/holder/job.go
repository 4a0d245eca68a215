package holder

import (
	"context"
	"fmt"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/host"
)

func errTooMuchOutput() error { return fmt.Errorf("it wrote more than %d MiB", maxJobOutput>>20) }

// runJob runs the job until it exits, times out or writes too much.
func (h *holder) runJob() outcome {
	exit, err := h.startJob()
	if err != nil {
		return failed(err)
	}
	tooSlow := fmt.Errorf("it did not finish in %v", h.launch.JobTimeout)
	ctx, cancel := context.WithTimeoutCause(context.Background(), h.launch.JobTimeout, tooSlow)
	defer cancel()
	ctx, fail := context.WithCancelCause(ctx)
	go func() {
		<-h.jobOutput.tooLarge
		fail(errTooMuchOutput())
	}()
	return h.awaitEnd(ctx, exit)
}

func (h *holder) startJob() (<-chan host.Exit, error) {
	program := h.newProgram(h.launch.Argv, h.launch.Env)
	if h.sandbox != nil {
		return h.sandbox.StartJob(program, h.jobOutput.writeEnd)
	}
	return h.local.StartWriting(program, h.jobOutput.writeEnd)
}

// finishJob closes the job's output. If some of the output is missing, the job fails whatever
// its exit code was, so that nobody mistakes partial output for the complete output.
func (h *holder) finishJob(end outcome) outcome {
	gap := h.jobOutput.close()
	switch {
	case end.Reason == api.Exited && h.jobOutput.total > maxJobOutput:
		return failed(errTooMuchOutput())
	case gap == nil:
		return end
	case end.Reason == api.Exited:
		return failed(fmt.Errorf("it exited with %d, but %w", *end.ExitCode, gap))
	}
	end.Error = strings.TrimSpace(end.Error + "\n" + gap.Error())
	return end
}
