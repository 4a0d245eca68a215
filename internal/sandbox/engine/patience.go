package engine

import (
	"context"
	"errors"
	"time"

	"github.com/andon/andon/api"
)

const codeStartStalled = "sandbox_start_stalled"

// Progress reports the steps of a start, and holds the timer that cancels a start which has stalled.
type Patience struct {
	limit time.Duration
	timer *time.Timer
	tell  func(line string)
	told  string
}

// WithStartTimeout runs start, and cancels its context if it makes no progress for StartLimitSeconds. In that case
// the error says so, and has the given hint.
func (b Box) Patiently(ctx context.Context, tell func(line string), advice string, start func(context.Context, *Patience) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := errors.New("stalled")
	p := &Patience{limit: time.Duration(b.StartLimitSeconds) * time.Second, tell: tell}
	p.timer = time.AfterFunc(p.limit, func() { cancel(stalled) })
	defer p.timer.Stop()

	err := start(ctx, p)
	if err == nil || !errors.Is(context.Cause(ctx), stalled) {
		return err
	}
	if p.told == "" {
		return api.Failure(codeStartStalled, "the sandbox made no progress for %s", p.limit).WithHint("%s", advice)
	}
	return api.Failure(codeStartStalled, "the sandbox made no progress for %s: %s", p.limit, p.told).WithHint("%s", advice)
}

// ResetTimeout records that the start has made progress.
func (p *Patience) Renew() { p.timer.Reset(p.limit) }

// Report shows a line to the user, unless it repeats the previous one. It does not reset the timeout.
func (p *Patience) Tell(line string) {
	if line != p.told {
		p.told = line
		p.tell(line)
	}
}
