// Package notify runs the user's command when a session needs them, or has finished its work.
package notify

import (
	"context"
	"log/slog"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// TimeLimit is how long a command should get. The next notice waits for it.
const TimeLimit = 10 * time.Second

const savePause = 5 * time.Second

// Place keeps a cursor, for the next run and for the next core that leads.
type Place interface {
	Load(ctx context.Context) (string, error)
	Save(ctx context.Context, cursor string) error
}

// Plugin follows one tenant's log.
type Plugin struct {
	Core *client.Client
	// Command is asked for each notice, so an edit takes effect at once. It is empty if there is none.
	Command   func() (string, error)
	TimeLimit time.Duration
	// Place moves on even with no command, so that setting one replays nothing.
	Place Place

	command string // the last that could be read
}

// Run follows the log until ctx ends, from its saved cursor, or else from head.
func (p *Plugin) Run(ctx context.Context, head string) {
	p.refreshCommand()
	saved, err := p.Place.Load(ctx)
	logFailure(ctx, "find its place", err)
	if saved != "" {
		// It may be damaged, or belong to a log that has been replaced.
		if err := p.follow(ctx, saved); !api.HasCode(err, api.CodeCursorGone) && !api.HasCode(err, api.CodeBadCursor) {
			logFailure(ctx, "follow the log", err)
			return
		}
	}
	p.save(ctx, head)
	logFailure(ctx, "follow the log", p.follow(ctx, head))
}

func (p *Plugin) follow(ctx context.Context, cursor string) error {
	for event, err := range p.Core.Subscribe(ctx, api.EventQuery{Cursor: cursor, Types: noticedTypes}) {
		if err != nil {
			return err
		}
		var notice *Notice
		p.refreshCommand()
		if p.command != "" {
			notice, err = client.Retry(ctx, func() (*Notice, error) { return noticeOf(ctx, p.Core, event) })
			logFailure(ctx, "read a session", err)
		}
		// Saved first, so that neither a crash nor a failover repeats a notice.
		if ctx.Err() != nil || !p.save(ctx, event.Cursor) {
			return nil
		}
		if notice != nil {
			logFailure(ctx, "run the command", run(ctx, p.command, *notice, p.TimeLimit))
		}
	}
	return nil
}

// refreshCommand keeps the last command while the config is broken, as in the middle of an edit.
func (p *Plugin) refreshCommand() {
	if command, err := p.Command(); err == nil {
		p.command = command
	}
}

// save tries until it has, or ctx ends.
func (p *Plugin) save(ctx context.Context, cursor string) bool {
	for {
		err := p.Place.Save(ctx, cursor)
		if err == nil {
			return true
		}
		logFailure(ctx, "save its place", err)
		select {
		case <-time.After(savePause):
		case <-ctx.Done():
			return false
		}
	}
}

func logFailure(ctx context.Context, doing string, err error) {
	if err != nil && ctx.Err() == nil {
		slog.Warn("notify can't "+doing, "error", err)
	}
}
