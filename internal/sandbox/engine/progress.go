package engine

import (
	"context"
	"errors"
	"time"

	"github.com/andon/andon/api"
)

const codeStartStalled = "sandbox_start_stalled"

// Progress reports the steps of a start, and holds the timer that cancels a start which has stalled.
type Progress struct {
	timeout  time.Duration
	timer    *time.Timer
	report   func(line string)
	reported string
}

// WithStartTimeout runs start, and cancels its context if it makes no progress for StartLimitSeconds. In that case
// the error says so, and has the given hint.
func (sb Sandbox) WithStartTimeout(ctx context.Context, report func(line string), hint string, start func(context.Context, *Progress) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := errors.New("stalled")
	p := &Progress{timeout: time.Duration(sb.StartLimitSeconds) * time.Second, report: report}
	p.timer = time.AfterFunc(p.timeout, func() { cancel(stalled) })
	defer p.timer.Stop()

	err := start(ctx, p)
	if err == nil || !errors.Is(context.Cause(ctx), stalled) {
		return err
	}
	if p.reported == "" {
		return api.Failure(codeStartStalled, "the sandbox made no progress for %s", p.timeout).WithHint("%s", hint)
	}
	return api.Failure(codeStartStalled, "the sandbox made no progress for %s: %s", p.timeout, p.reported).WithHint("%s", hint)
}

// ResetTimeout records that the start has made progress.
func (p *Progress) ResetTimeout() { p.timer.Reset(p.timeout) }

// Report shows a line to the user, unless it repeats the previous one. It does not reset the timeout.
func (p *Progress) Report(line string) {
	if line != p.reported {
		p.reported = line
		p.report(line)
	}
}
