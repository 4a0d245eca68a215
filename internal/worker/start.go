package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/checkpoint"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/lib/environ"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
)

// launch is one attempt to start a run.
type launch struct {
	*Worker
	session *session.Session
	task    api.Task
	runtime runtime.Runtime
	repo    config.Repo
	agent   agent.Spec
	bead    *assignment // nil without one
	spec    runtime.Spec
	request session.SpecRequest
	pending *pendingSave // its first checkpoint
}

func (w *Worker) start(ctx context.Context, s *session.Session, task api.Task) {
	// Nothing is touched until the core agrees that this run is ours, and still wanted.
	if err := w.reporter.Progress(ctx, task, api.SessionAssigned{Worker: w.ID}); err != nil {
		w.reporter.Finish(ctx, task, err)
		return
	}
	l := &launch{Worker: w, session: s, task: task}
	launched, err := l.run(ctx)
	if l.pending != nil {
		defer l.pending.release()
	}
	if err != nil {
		if l.runtime != nil && ctx.Err() == nil {
			// An earlier life may have got as far as starting it.
			report.LogFailure(ctx, "clear up after a failed start", l.runtime.Destroy(ctx, s.ID), "session", s.ID)
		}
		w.machine.Ports.Release(s.ID)
		w.reporter.Finish(ctx, task, err, api.SessionEnded{Reason: api.Failed, Error: err.Error()})
		return
	}
	// The terminal must be there for whoever hears of the launch.
	r := s.BeginRun(api.LiveRun{RunRef: task.RunRef}, l.runtime)
	if w.reporter.Finish(ctx, task, nil, append(l.pending.await(), launched)...) {
		w.running.Go(func() { w.supervise(ctx, s, r) })
	}
}

// run checks all that it can before it makes anything.
func (l *launch) run(ctx context.Context) (launched api.SessionLaunched, err error) {
	work := l.task.Start
	l.runtime, err = l.machine.Runtime(work.Runtime)
	if err != nil {
		return launched, err
	}
	if err := l.runtime.Check(); err != nil {
		return launched, err
	}
	settings, err := l.Config()
	if err != nil {
		return launched, err
	}
	if err := l.checkBead(ctx); err != nil {
		return launched, err
	}
	rec, _ := l.session.Current()
	if rec.Dir == "" {
		rec, err = l.plan(ctx, settings)
		if err != nil {
			return launched, err
		}
		if err := l.machine.SaveCallerEnv(l.task, rec); err != nil {
			return launched, err
		}
	}
	if rec.Checkout != nil && rec.Checkout.Owned {
		l.repo = session.RepoSettings(settings, *rec.Checkout)
	}
	rec.Port, err = l.machine.Ports.Reserve(l.session.ID, rec.Port)
	if err != nil {
		return launched, err
	}
	if err := l.describeRun(settings, rec); err != nil {
		return launched, err
	}
	if err := l.joinBeads(l.session, rec.Checkout); err != nil {
		return launched, err
	}
	if err := l.claimBead(ctx); err != nil {
		return launched, err
	}
	rec.Protocol, rec.HasTypist = l.agent.Protocol, l.agent.Protocol == api.ProtocolTerminal && !l.agent.Plain
	if err := l.session.Update(func(r *session.Record) { *r = rec }); err != nil {
		return launched, err
	}
	if err := l.prepareFolder(ctx, rec); err != nil {
		return launched, err
	}
	if err := l.machine.EnterFolder(&l.spec, l.request, l.agent); err != nil {
		return launched, err
	}
	l.saveStart(ctx, !rec.Made && work.Worktree)
	if err := l.startRuntime(ctx); err != nil {
		return launched, err
	}
	launched = api.SessionLaunched{Capabilities: slices.Concat(l.runtime.Capabilities(), l.agent.Capabilities), Port: rec.Port, Protocol: rec.Protocol}
	if rec.Checkout != nil {
		launched.Capabilities = append(launched.Capabilities, api.CanDiff)
	}
	return launched, nil
}

// plan decides where a new session will run.
func (l *launch) plan(ctx context.Context, settings config.Config) (session.Record, error) {
	work := l.task.Start
	request, err := l.machine.WorktreeRequest(ctx, l.session, work.SessionCreated)
	if err != nil {
		return session.Record{}, err
	}
	request.Title = l.title()
	rec := session.Record{Runtime: work.Runtime, Dir: request.Dir}
	var checkout git.Worktree
	switch {
	case !work.Worktree:
		checkout, inGit, err := git.InPlace(ctx, rec.Dir, request.Scratch)
		checkout.ID = request.ID
		if inGit {
			rec.Checkout = &checkout
		}
		return rec, err
	case work.Fork != nil:
		checkout, err = l.planFork(ctx, request, settings)
		l.inheritPlace(&checkout)
	default:
		checkout, err = git.Plan(ctx, request)
		if err == nil && work.Commit != "" {
			checkout, err = checkout.PinnedTo(ctx, work.Commit)
		}
	}
	rec.Dir, rec.Checkout = checkout.Path, &checkout
	return rec, err
}

// inheritPlace makes a fork run in the same folder of the project as its origin, with the same settings.
func (l *launch) inheritPlace(fork *git.Worktree) {
	origin := l.sessions.Lookup(l.task.Start.Fork.SessionID)
	if origin == nil {
		return
	}
	if rec, _ := origin.Current(); rec.Checkout != nil {
		fork.Subdir, fork.FormerRepo, fork.FormerMainRepo = rec.Checkout.Subdir, rec.Checkout.FormerRepo, rec.Checkout.FormerMainRepo
	}
}

func (l *launch) describeRun(settings config.Config, rec session.Record) (err error) {
	work := l.task.Start
	l.agent, err = l.Agents.Resolve(work.SessionCreated, settings)
	if err != nil {
		return err
	}
	if err := work.Check(work.Agent, l.agent.Capabilities); err != nil {
		return err
	}
	l.request = session.SpecRequest{Task: l.task, Created: work.SessionCreated, Record: rec, Runtime: l.runtime, Settings: settings}
	l.spec, err = l.machine.AgentSpec(l.session, l.request, l.agent, l.repo)
	if err != nil {
		return err
	}
	if last, err := lastScreen(l.session); err == nil && l.task.Run > 1 && last.Cols > 0 {
		l.spec.Size = last.Size
	}
	// Only the holder can look for a program that the worktree or its setup may bring.
	if name := l.spec.Argv[0]; l.repo.Setup == "" && !runtime.WorksOnCopy(l.runtime) && (filepath.IsAbs(name) || !strings.Contains(name, "/")) {
		_, err = environ.FindProgram(name, work.Repo, l.spec.Env)
	}
	return err
}

// prepareFolder makes the worktree, or makes sure that it is still there.
func (l *launch) prepareFolder(ctx context.Context, rec session.Record) error {
	if rec.Checkout == nil || !rec.Checkout.Owned {
		if info, err := os.Stat(rec.Dir); err != nil || !info.IsDir() {
			return api.Invalid(api.CodeNoSuchFolder, "there is no folder %s", rec.Dir).WithHint("put the folder back, then resume the session")
		}
		return nil
	}
	var err error
	if rec.Made {
		var remade bool
		remade, err = create.Restore(ctx, *rec.Checkout, l.repo.Copy)
		rec.SetUp = rec.SetUp && !remade
		if err == nil {
			err = l.reportRecovery(ctx, *rec.Checkout)
		}
	} else {
		err = l.makeWorktree(ctx, *rec.Checkout)
	}
	if err != nil {
		return err
	}
	if !rec.SetUp || runtime.WorksOnCopy(l.runtime) { // Each run has a fresh copy, without what the setup made.
		l.spec.Setup = l.repo.Setup
	}
	if l.spec.Setup != "" {
		if err := create.BeginSetup(ctx, *rec.Checkout); err != nil {
			return err
		}
	}
	return l.session.Update(func(r *session.Record) { r.Made, r.SetUp = true, l.spec.Setup == "" })
}

// reportRecovery tells the user what a worktree that was made again did not get back.
func (l *launch) reportRecovery(ctx context.Context, checkout git.Worktree) error {
	notice := checkpoint.RecoveryNotice(checkout)
	if notice == "" {
		return nil
	}
	if err := l.reporter.Progress(ctx, l.task, api.AgentWarned{Text: notice}); err != nil {
		return err
	}
	return checkpoint.ClearRecoveryNotice(checkout)
}

func (l *launch) makeWorktree(ctx context.Context, checkout git.Worktree) error {
	notices, err := create.Worktree(ctx, checkout, l.repo.Copy)
	if err != nil && ctx.Err() == nil && !create.LeftBranch(ctx, checkout) {
		// Nothing was left, so a resume plans afresh.
		err = errors.Join(err, l.session.Update(func(r *session.Record) { *r = session.Record{} }))
	}
	if err != nil {
		return err
	}
	notices = append(notices, l.forkNotices(ctx, checkout)...)
	return l.reporter.Progress(ctx, l.task, api.WorktreeCreated{Repo: checkout.RepoName(), Worktree: checkout.Worktree, Notices: notices})
}

func (l *launch) startRuntime(ctx context.Context) error {
	if err := errors.Join(forgetScreen(l.session), os.MkdirAll(l.spec.Agent.Home, 0o700)); err != nil {
		return err
	}
	if err := l.runtime.Start(ctx, l.session.ID, l.spec); err != nil {
		return fmt.Errorf("can't start the session: %w", err)
	}
	return nil
}
