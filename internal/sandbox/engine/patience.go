package engine

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Patience holds a start to its limit, and tells of its progress.
type Patience struct {
	limit time.Duration
	timer *time.Timer
	tell  func(line string)
	told  string
}

// Patiently runs start, and cancels its context once it has gone the box's limit without progress.
// If that is what ended it, the error says so, and then gives advice.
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
		return fmt.Errorf("the sandbox made no progress for %s\n%s", p.limit, advice)
	}
	return fmt.Errorf("the sandbox made no progress for %s: %s\n%s", p.limit, p.told, advice)
}

// Renew starts the wait afresh.
func (p *Patience) Renew() { p.timer.Reset(p.limit) }

// Tell passes a line on, unless it repeats the last. That alone is no progress.
func (p *Patience) Tell(line string) {
	if line != p.told {
		p.told = line
		p.tell(line)
	}
}
