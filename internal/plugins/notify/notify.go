// Package notify is the plugin that runs the user's command when a session needs a person, or has
// finished its work. It runs in the core's process, and uses only the public API. Start with Plugin.Run.
package notify

import (
	"context"
	"log/slog"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/lib/retry"
)

// Timeout is the default for Plugin.Timeout.
const Timeout = 10 * time.Second

// saveRetryInterval is the wait between attempts to save the cursor.
const saveRetryInterval = 5 * time.Second

// CursorStore keeps the plugin's position in the event log, so that it survives a restart or a change of leader.
type CursorStore interface {
	Load(ctx context.Context) (string, error)
	Save(ctx context.Context, cursor string) error
}

// Plugin sends notices for the tenant that its client belongs to.
type Plugin struct {
	Core *client.Client
	// Command returns the user's shell command, or "" if there is none. It is
	// called for each event, so an edit of the config takes effect at once.
	Command func() (string, error)
	// Timeout is how long the command may run. The next notice waits until it has ended.
	Timeout time.Duration
	// Cursor advances even when there is no command, so that configuring a command later does not send old notices.
	Cursor CursorStore

	command string // the last command that was read successfully
}

// Run reads new events from the log until ctx ends. It starts at the saved cursor. If that is missing or unusable, it
// starts at the cursor head.
func (p *Plugin) Run(ctx context.Context, head string) {
	p.refreshCommand()
	saved, err := p.Cursor.Load(ctx)
	logFailure(ctx, "read its saved cursor", err)
	if saved != "" {
		err := p.follow(ctx, saved)
		// The saved cursor may be damaged, or belong to a log that has been replaced.
		isUnusable := api.HasCode(err, api.CodeCursorGone) || api.HasCode(err, api.CodeBadCursor)
		if !isUnusable {
			logFailure(ctx, "follow the log", err)
			return
		}
	}
	p.saveCursor(ctx, head)
	err = p.follow(ctx, head)
	logFailure(ctx, "follow the log", err)
}

func (p *Plugin) follow(ctx context.Context, cursor string) error {
	for event, err := range p.Core.Subscribe(ctx, api.EventQuery{Cursor: cursor, Types: noticeEvents}) {
		if err != nil {
			return err
		}
		var notice *Notice
		p.refreshCommand()
		if p.command != "" {
			notice, err = client.Retry(ctx, func() (*Notice, error) { return noticeFor(ctx, p.Core, event) })
			logFailure(ctx, "read a session", err)
		}
		if ctx.Err() != nil {
			return nil
		}
		// The cursor is saved first, so that neither a crash nor a failover repeats a notice.
		saved := p.saveCursor(ctx, event.Cursor)
		if !saved {
			return nil
		}
		if notice != nil {
			err := runCommand(ctx, p.command, *notice, p.Timeout)
			logFailure(ctx, "run the command", err)
		}
	}
	return nil
}

// refreshCommand reads the command again. It keeps the old one while the config is invalid, as in the middle of an edit.
func (p *Plugin) refreshCommand() {
	if command, err := p.Command(); err == nil {
		p.command = command
	}
}

// saveCursor retries until the cursor is saved. It returns false if ctx ends first.
func (p *Plugin) saveCursor(ctx context.Context, cursor string) bool {
	backoff := retry.Policy{First: saveRetryInterval, Max: saveRetryInterval}.Backoff()
	for {
		err := p.Cursor.Save(ctx, cursor)
		if err == nil {
			return true
		}
		logFailure(ctx, "save its cursor", err)
		if !backoff.Wait(ctx) {
			return false
		}
	}
}

func logFailure(ctx context.Context, operation string, err error) {
	if err != nil && ctx.Err() == nil {
		slog.Warn("notify can't "+operation, "error", err)
	}
}
