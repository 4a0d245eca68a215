package serve

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/andon/andon/internal/core"
	"github.com/andon/andon/internal/core/auth"
)

// lead runs one term as the leader. It runs the core and the plugins, and also the built-in worker if the store is
// SQLite. It returns when ctx ends or the leadership is lost.
func (p *process) lead(ctx context.Context) (err error) {
	c, err := core.Open(ctx, core.Options{
		DataDir: p.DataDir, Database: p.Database, URL: p.endpoints.local, DefaultRepo: p.workDir, DefaultAgent: p.defaultAgent,
		BuiltinAgents: agentsForCore(),
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	operator, err := c.Auth.Enroll(ctx, p.folder, p.endpoints.public)
	if err != nil {
		return err
	}
	before, err := c.Query.Sessions(ctx, auth.Caller{}, "", 1)
	if err != nil {
		return err
	}

	var running sync.WaitGroup
	defer running.Wait()
	// The term ends a moment after ctx, because requests in progress may need a worker in order to finish.
	term, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	running.Go(func() { c.Run(term) })
	if !p.NoWorker && p.Database == "" {
		w, err := p.startInProcessWorker(term, c)
		if err != nil {
			return err
		}
		running.Go(w.Wait)
	}
	link, err := p.firstSignInLink(ctx, c, operator)
	if err != nil {
		return err
	}
	p.handler.Lead(term, c)
	p.startServing()
	p.awaitWorker(ctx)
	if err := p.announce(link); err != nil {
		return err
	}
	if p.Database != "" {
		slog.Info("leading", "url", p.endpoints.public)
	}
	plugins, endPlugins := context.WithCancel(ctx)
	defer endPlugins()
	running.Go(func() { p.runPlugins(plugins, c, before.Cursor) })

	select {
	case <-ctx.Done():
		p.handler.Drain()
		return nil
	case <-c.Lost():
		p.handler.StandBy(p.folder.Token())
		return c.Leads()
	}
}

// firstSignInLink returns a sign-in link for the user who started the process. In later terms it returns "".
func (p *process) firstSignInLink(ctx context.Context, c *core.Core, operator auth.Caller) (string, error) {
	// A core that was given its token runs unattended, and its output may be stored in a log.
	if p.NoUI || p.announced || p.OperatorToken != "" {
		return "", nil
	}
	code, err := c.Auth.NewSignInCode(ctx, operator)
	return p.endpoints.public + "/sessions#code=" + code.Code, err
}

// defaultAgent reads the config each time, so that an edit needs no restart.
func (o Options) defaultAgent() string {
	settings, _ := o.loadConfig() // A broken config is reported by the next start.
	return settings.DefaultAgent
}
