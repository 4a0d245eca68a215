// Package notify runs the user's command when a session needs them, or has finished its work.
package notify

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/google/renameio/v2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// TimeLimit is how long a command should get. The next notice waits for it.
const TimeLimit = 10 * time.Second

// Plugin follows one core's log.
type Plugin struct {
	Core *client.Client
	// Command is asked for each notice, so an edit takes effect at once. It is empty if there is none.
	Command   func() (string, error)
	TimeLimit time.Duration
	// CursorFile keeps the place in the log. It moves on even with no command, so that setting one replays nothing.
	CursorFile string

	command string // the last that could be read
}

// Run follows the log until ctx ends, from its saved cursor, or else from head.
func (p *Plugin) Run(ctx context.Context, head string) {
	p.refreshCommand()
	if saved, _ := os.ReadFile(p.CursorFile); len(saved) > 0 {
		// It may be damaged, or belong to a log that has been replaced.
		if err := p.follow(ctx, string(saved)); !api.HasCode(err, "cursor_gone") && !api.HasCode(err, "bad_cursor") {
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
		if p.refreshCommand(); p.command != "" {
			notice, err = client.Retry(ctx, func() (*Notice, error) { return noticeOf(ctx, p.Core, event) })
			logFailure(ctx, "read a session", err)
		}
		if ctx.Err() != nil {
			return nil
		}
		p.save(ctx, event.Cursor) // first, so that a crash repeats nothing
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

func (p *Plugin) save(ctx context.Context, cursor string) {
	logFailure(ctx, "save its place", renameio.WriteFile(p.CursorFile, []byte(cursor), 0o600))
}

func logFailure(ctx context.Context, doing string, err error) {
	if err != nil && ctx.Err() == nil {
		slog.Warn("notify can't "+doing, "error", err)
	}
}
