package core

import (
	"context"
	"log/slog"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

var _ api.Scheduler = (*Core)(nil)

func workerActor(id string) string { return "worker:" + id }

// admit refuses a worker that was replaced, or given up on. No sweep would take
// back what the latter did before its next heartbeat.
func (c *Core) admit(v store.View, worker api.WorkerRef) (api.WorkerInfo, error) {
	info, err := v.Worker(worker)
	if err == nil && !c.fleet.isOnline(worker.ID) {
		err = api.Unavailable("worker_offline", "worker %s must send a heartbeat first", worker.ID)
	}
	return info, err
}

// Poll waits for a task that this worker can do, and leases it.
func (c *Core) Poll(ctx context.Context, worker api.WorkerRef, _ ...api.TaskRef) (api.Task, error) {
	for {
		queued := c.store.Changed(store.QueueTopic)
		var task api.Task
		var found bool
		err := c.store.Update(ctx, func(tx *store.Tx) error {
			info, err := c.admit(tx.View, worker)
			if err != nil {
				return err
			}
			if task, found, err = tx.Lease(info); err != nil || !found {
				return err
			}
			return addText(tx.View, task.Work)
		})
		if err != nil {
			return api.Task{}, err
		}
		if found {
			return c.addEnv(task), nil
		}
		select {
		case <-queued:
		case <-ctx.Done():
			return api.Task{}, ctx.Err()
		}
	}
}

func addText(v store.View, work api.Work) error {
	var delivery *api.Delivery
	if work.Instruct != nil {
		delivery = work.Instruct.Deliver
	} else if work.Start != nil {
		delivery = work.Start.Prompt
	}
	if delivery == nil {
		return nil
	}
	message, err := v.Message(delivery.MessageID)
	delivery.Text = message.Text
	return err
}

// addEnv leaves the env empty if it can't be read. The worker, who has the
// names, then fails the session.
func (c *Core) addEnv(task api.Task) api.Task {
	if task.Start == nil && task.Job == nil && task.Land == nil {
		return task
	}
	var err error
	if task.Env, err = c.envs.load(task.SessionID); err != nil {
		slog.Error("can't read a session's env", "session", task.SessionID, "error", err)
	}
	task.Access = map[string]string{"ANDON_URL": c.access.url, "ANDON_TOKEN": c.agentToken(task.SessionID)}
	return task
}

// Report logs what a worker saw, unless the worker or its lease is stale.
func (c *Core) Report(ctx context.Context, worker api.WorkerRef, report api.Report) error {
	var applied store.Applied
	err := c.store.Update(ctx, func(tx *store.Tx) (err error) {
		if _, err := c.admit(tx.View, worker); err != nil {
			return err
		}
		if report.Task != nil {
			if err := tx.CheckLease(worker.ID, *report.Task); err != nil {
				return err
			}
		}
		if report.Journal != nil {
			if fresh, err := tx.TakeJournal(report.RunRef, *report.Journal); err != nil || !fresh {
				return err
			}
		}
		rules, err := rulesFor(tx.View, report)
		if err != nil {
			return err
		}
		applied, err = decide(tx, report.SessionID, workerActor(worker.ID), func(s session.Session) (session.Change, error) {
			return s.Observe(worker.ID, report, rules)
		})
		if err != nil || !report.Done || report.Task == nil {
			return err
		}
		return tx.Finish(report.Task.ID, outcomeOf(report, applied.Session))
	})
	if err == nil && applied.Session.Removed {
		err = c.envs.remove(report.SessionID)
	}
	return err
}

// rulesFor reads the rules only for a report that could need them.
func rulesFor(v store.View, report api.Report) ([]api.Rule, error) {
	for _, event := range report.Events {
		if _, asks := event.(api.EscalationOpened); asks {
			return v.Rules()
		}
	}
	return nil, nil
}

func outcomeOf(report api.Report, s session.Session) store.Outcome {
	outcome := store.Outcome{Problem: report.Problem, Session: &s.Session}
	for _, event := range report.Events {
		if removed, ok := event.(api.SessionRemoved); ok {
			outcome.Removal = removed.Removal
		}
	}
	return outcome
}
