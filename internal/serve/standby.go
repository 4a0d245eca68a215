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
	"github.com/andon/andon/internal/workerrpc"
)

const (
	// campaignPause is the time between a standby's tries to lead.
	campaignPause = time.Second
	// workerPatience bounds the wait for the built-in worker at a start, and spaces its tries after a refusal.
	workerPatience = 10 * time.Second
)

// takeTurns leads whenever it can and stands by whenever it can't, until ctx ends.
func (p *process) takeTurns(ctx context.Context) error {
	var working sync.WaitGroup
	defer working.Wait()
	// The worker stays for the changes that a shutdown lets finish.
	work, dismiss := context.WithCancel(context.WithoutCancel(ctx))
	defer dismiss()
	if !p.NoWorker {
		p.workerReady = make(chan struct{})
		working.Go(func() { p.workForLeaders(work) })
	}

	var logged string
	for {
		switch err := p.lead(ctx); {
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
		pause(ctx, campaignPause)
	}
}

// workForLeaders runs the built-in worker as a remote one, so that its sessions stay in reach whichever core leads.
func (p *process) workForLeaders(ctx context.Context) {
	ready := sync.OnceFunc(func() { close(p.workerReady) })
	select {
	case <-p.serving:
	case <-ctx.Done():
	}
	for ctx.Err() == nil {
		if err := p.dialAndWork(ctx, api.WorkerInfo{BuiltIn: true}, p.locateLeader, func(string) { ready() }); err != nil {
			slog.Error("the built-in worker has stopped, and will try again", "error", err)
		}
		ready()
		pause(ctx, workerPatience)
	}
}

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
		pause(ctx, campaignPause)
		return workerrpc.Cores{}, err
	}
	urls := []string{p.ports.local, leader}
	if leader == p.ports.public && p.PublicURL == "" {
		urls = urls[:1] // It is this core, whose own certificate it may not trust.
	}
	return workerrpc.Cores{URLs: slices.Compact(urls), Token: token, Roots: roots}, nil
}

// awaitWorker keeps whoever waits for core.json from finding a core that can't yet run a session.
func (p *process) awaitWorker(ctx context.Context) {
	if p.workerReady == nil || p.announced {
		return
	}
	select {
	case <-p.workerReady:
	case <-time.After(workerPatience):
	case <-ctx.Done():
	}
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}
