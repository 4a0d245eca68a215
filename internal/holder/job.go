package holder

import (
	"context"
	"fmt"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/host"
)

func (h *holder) startJob() (<-chan host.Exit, error) {
	program := h.program(h.launch.Argv, h.launch.Env)
	if h.box != nil {
		return h.box.StartJob(program, h.jobOutput.input)
	}
	return h.local.StartWriting(program, h.jobOutput.input)
}

func (h *holder) runJob() outcome {
	exit, err := h.startJob()
	if err != nil {
		return failed(err)
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), h.launch.JobTimeout, fmt.Errorf("it did not finish in %v", h.launch.JobTimeout))
	defer cancel()
	ctx, fail := context.WithCancelCause(ctx)
	go func() {
		<-h.jobOutput.tooLarge
		fail(fmt.Errorf("it wrote more than %d MiB", maxJobOutput>>20))
	}()
	return h.supervise(ctx, exit)
}

// finishJob fails a job whose output has a gap, whatever its exit code: a part must not pass for the whole.
func (h *holder) finishJob(end outcome) outcome {
	gap := h.jobOutput.close()
	switch {
	case end.Reason == api.Exited && h.jobOutput.total > maxJobOutput:
		return failed(fmt.Errorf("it wrote more than %d MiB", maxJobOutput>>20))
	case gap == nil:
	case end.Reason == api.Exited:
		return failed(fmt.Errorf("it exited with %d, but %w", *end.ExitCode, gap))
	default:
		end.Error = strings.TrimSpace(end.Error + "\n" + gap.Error())
	}
	return end
}
