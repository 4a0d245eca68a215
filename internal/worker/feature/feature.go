// Package feature is the contract between a worker and its features. A feature is a package that does one part of the
// worker's work, such as checkpoints, landing or jobs.
// It runs in the worker. Start reading at Feature.
//
// To add a feature, write a package under internal/worker with a constructor that takes Deps, and add it to
// the list in internal/serve/features.go. A feature that needs another one declares a small interface for that.
package feature

import (
	"context"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/session"
	"github.com/andon/andon/internal/workerrpc"
)

// Feature is one part of what a worker does.
type Feature interface {
	// Handlers returns the functions that the worker calls. It is called once, before the worker registers.
	Handlers() Handlers
}

// Handlers are a feature's entry points. Every field is optional. Where several
// features set the same hook, the worker calls them in the order of the features.
type Handlers struct {
	// Tasks are the kinds of task that the feature performs. A task is work that the core has
	// stored in a queue for a worker.
	Tasks Tasks
	// Live has the live calls that the feature answers, and nil in its other fields. A live call is a request from the
	// core that someone is waiting for. It is not stored or retried.
	Live workerrpc.Live

	// WatchRun is called when the worker begins to supervise a run: after a start,
	// and again in each later worker process that finds the run.
	WatchRun func(context.Context, *session.Session, *session.Run) RunHook
	// WatchTasks sees every task, of any kind.
	WatchTasks TaskHook
	// LoadSession prepares the feature's state for a new session handle; see session.Registry.OnLoad.
	LoadSession func(*session.Session) error
	// OpenSession is called before each task or call uses a session, except on hot paths such as typing.
	OpenSession func(*session.Session)
	// Env adds environment variables to every run outside a sandbox.
	Env session.EnvHook

	// Background runs in a goroutine of its own once the worker has started. It must return when its context ends.
	Background func(context.Context)
	// Hourly runs in a goroutine of its own a minute after the worker has started, and then every hour.
	Hourly func(ctx context.Context, now time.Time)
	// BeforeHeartbeat is called before the worker registers, and before each regular heartbeat. It must be quick.
	BeforeHeartbeat func()
}

// Tasks maps kinds of task to their handlers.
type Tasks map[api.TaskKind]TaskHandler

// TaskHandler performs a task, and ends by calling Reporter.Finish. If the worker is killed before that, the core
// hands the task out again, so a handler must be safe to repeat from any point. For a task of
// api.SessionQueue, the worker holds Session.TaskLock during the call.
type TaskHandler func(ctx context.Context, s *session.Session, task api.Task)

// Deps is what the worker provides to every feature.
type Deps struct {
	Machine  *session.Machine
	Sessions *session.Registry
	Reporter *report.Reporter
	Lifetime *Lifetime
	// Supervise follows a new run in the background until it ends, and calls the run hooks.
	Supervise func(*session.Session, *session.Run)
}

// LiveSession returns a session for a live call that needs its run. The core makes such calls as soon as the worker
// has registered. So LiveSession first waits until the worker has found the runs of its previous process. Without the
// wait, those runs would seem to have ended.
func (d Deps) LiveSession(id string) (*session.Session, error) {
	d.Lifetime.AwaitReady()
	return d.Sessions.Load(id)
}
