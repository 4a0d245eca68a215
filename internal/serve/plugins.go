package serve

import (
	"context"
	"path/filepath"

	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/plugins/dispatch"
	"github.com/andon/andon/internal/plugins/notify"
)

// runNotify reaches the core as any client does. head is the end of the log before this run added to it.
func (o Options) runNotify(ctx context.Context, head string) {
	plugin := notify.Plugin{
		Core: client.Local(o.DataDir),
		Command: func() (string, error) {
			settings, err := o.loadConfig()
			return settings.Notify, err
		},
		TimeLimit:  notify.TimeLimit,
		CursorFile: filepath.Join(o.DataDir, "notify.cursor"),
	}
	defer plugin.Core.Close()
	plugin.Run(ctx, head)
}

func (o Options) runDispatch(ctx context.Context, head string) {
	plugin := dispatch.Plugin{Core: client.Local(o.DataDir), Interval: dispatch.Interval}
	defer plugin.Core.Close()
	plugin.Run(ctx, head)
}
