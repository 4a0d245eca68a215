package serve

import (
	"context"
	"sync"

	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/core"
	"github.com/andon/andon/internal/plugins/dispatch"
	"github.com/andon/andon/internal/plugins/notify"
)

// runPlugins runs each plugin once for each tenant, until ctx ends. A plugin is an ordinary API client with a
// token of one tenant. head is the cursor of the end of the log when this term began.
func (p *process) runPlugins(ctx context.Context, c *core.Core, head string) {
	var running sync.WaitGroup
	defer running.Wait()
	for tenant := range c.Auth.Tenants(ctx) {
		running.Go(func() {
			plugin := notify.Plugin{
				Core:    client.New(p.endpoints.local, c.Auth.PluginToken("notify", tenant)),
				Command: p.notifyCommand,
				Timeout: notify.Timeout,
				Cursor:  c.Setting("notify " + tenant),
			}
			defer plugin.Core.Close()
			plugin.Run(ctx, head)
		})
		running.Go(func() {
			plugin := dispatch.Plugin{Core: client.New(p.endpoints.local, c.Auth.PluginToken("dispatch", tenant)), Interval: dispatch.Interval}
			defer plugin.Core.Close()
			plugin.Run(ctx, head)
		})
	}
}

func (o Options) notifyCommand() (string, error) {
	settings, err := o.loadConfig()
	return settings.Notify, err
}
