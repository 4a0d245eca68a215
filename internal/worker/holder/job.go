package holder

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/andon/andon/internal/worker/site"
)

// maxJobOutput ends a job before it fills the disk.
const maxJobOutput = 256 << 20

func (h *holder) openJobOutput() (*os.File, error) {
	return os.OpenFile(h.launch.JobOutput, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

func (h *holder) startJob(output *os.File) (<-chan site.Exit, error) {
	program := h.program(h.launch.Argv, h.launch.Env)
	if h.box != nil {
		return h.box.StartJob(program, output)
	}
	return h.local.StartWriting(program, output)
}

func (h *holder) runJob() outcome {
	output, err := h.openJobOutput()
	if err != nil {
		return failed(err)
	}
	defer output.Close()
	exit, err := h.startJob(output)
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
