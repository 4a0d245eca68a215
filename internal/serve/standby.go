package serve

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/core"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/lib/retry"
	"github.com/andon/andon/internal/workerrpc"
)

const (
	// leadRetryInterval is the time between a standby's attempts to become the leader.
	leadRetryInterval = time.Second
	// workerTimeout limits the wait for the built-in worker at startup. It is also the wait before that worker
	// tries again after it was refused.
	workerTimeout = 10 * time.Second
)

// leadOrStandBy leads whenever it can and stands by otherwise, until ctx ends.
func (p *process) leadOrStandBy(ctx context.Context) error {
	var working sync.WaitGroup
	defer working.Wait()
	// The worker stops after ctx ends, so that it can serve the requests that are finishing during a shutdown.
	work, stopWorker := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWorker()
	if !p.NoWorker {
		p.workerReady = make(chan struct{})
		working.Go(func() { p.runBuiltInWorker(work) })
	}

	var logged string
	for {
		err := p.lead(ctx)
		switch {
		case ctx.Err() != nil:
			slog.Info("shut down")
			return nil
		case !core.MayLeadLater(err):
			return err
		case err.Error() != logged:
			logged = err.Error()
			slog.Info("standing by", "reason", logged)
		}
		p.handler.StandBy(p.folder.Token())
		if !p.announced {
			p.startServing()
			if err := p.announce(""); err != nil {
				return err
			}
		}
		retry.Sleep(ctx, leadRetryInterval)
	}
}

// runBuiltInWorker runs the built-in worker like a remote one, so that its sessions stay reachable whichever core
// leads.
func (p *process) runBuiltInWorker(ctx context.Context) {
	ready := sync.OnceFunc(func() { close(p.workerReady) })
	select {
	case <-p.serving:
	case <-ctx.Done():
	}
	for ctx.Err() == nil {
		if err := p.runRemoteWorker(ctx, api.WorkerInfo{BuiltIn: true}, p.locateLeader, func(string) { ready() }); err != nil {
			slog.Error("the built-in worker has stopped, and will try again", "error", err)
		}
		ready()
		retry.Sleep(ctx, workerTimeout)
	}
}

// locateLeader returns the URLs and the token with which the built-in worker connects to the leader.
func (p *process) locateLeader(ctx context.Context) (workerrpc.Cores, error) {
	roots, err := client.Roots(os.Getenv(client.CAVariable))
	if err != nil {
		return workerrpc.Cores{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	token := auth.BuiltInWorkerToken(p.folder)
	leader, err := auth.FindLeader(ctx, p.Database, token)
	if err != nil {
		retry.Sleep(ctx, leadRetryInterval)
		return workerrpc.Cores{}, err
	}
	urls := []string{p.endpoints.local, leader}
	if leader == p.endpoints.public && p.PublicURL == "" {
		urls = urls[:1] // The leader is this core, and the worker may not trust its certificate.
	}
	return workerrpc.Cores{URLs: slices.Compact(urls), Token: token, Roots: roots}, nil
}

// awaitWorker waits for the built-in worker at startup, so that a client that sees core.json can start a session
// at once.
func (p *process) awaitWorker(ctx context.Context) {
	if p.workerReady == nil || p.announced {
		return
	}
	select {
	case <-p.workerReady:
	case <-time.After(workerTimeout):
	case <-ctx.Done():
	}
}
