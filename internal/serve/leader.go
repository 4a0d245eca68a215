package serve

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/andon/andon/internal/core"
	"github.com/andon/andon/internal/core/auth"
)

// lead serves one term, which ends with ctx or when the lead is lost.
func (p *process) lead(ctx context.Context) (err error) {
	c, err := core.Open(ctx, core.Options{
		DataDir: p.DataDir, Database: p.Database, URL: p.ports.local, DefaultRepo: p.here, DefaultAgent: p.defaultAgent,
		BuiltinAgents: agentsForCore(),
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	operator, err := c.Auth.Enroll(ctx, p.folder, p.ports.public)
	if err != nil {
		return err
	}
	before, err := c.Query.Sessions(ctx, auth.Caller{}, "", 1)
	if err != nil {
		return err
	}

	var running sync.WaitGroup
	defer running.Wait()
	// The term outlasts ctx for a moment: the changes under way may need a worker to finish.
	term, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	running.Go(func() { c.Run(term) })
	if !p.NoWorker && p.Database == "" {
		w, err := p.startWorker(term, c)
		if err != nil {
			return err
		}
		running.Go(w.Wait)
	}
	link, err := p.firstLink(ctx, c, operator)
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
		slog.Info("leading", "url", p.ports.public)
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

// firstLink is for whoever started the process, so a later term makes none.
func (p *process) firstLink(ctx context.Context, c *core.Core, operator auth.Caller) (string, error) {
	// A core that was given its token has no one at its terminal, and its output may be kept as a log.
	if p.NoUI || p.announced || p.OperatorToken != "" {
		return "", nil
	}
	code, err := c.Auth.NewSignInCode(ctx, operator)
	return p.ports.public + "/sessions#code=" + code.Code, err
}

// defaultAgent reads the config each time, so that an edit needs no restart.
func (o Options) defaultAgent() string {
	settings, _ := o.loadConfig() // A broken config is reported by the next start.
	return settings.DefaultAgent
}
