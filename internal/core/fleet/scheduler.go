package core

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
	"github.com/andon/andon/internal/workerrpc"
)

var _ workerrpc.Scheduler = (*Core)(nil)

func workerActor(id string) string { return "worker:" + id }

func errNoHeartbeat(worker api.WorkerRef) error {
	return api.Unavailable(api.CodeWorkerOffline, "worker %.60s must send a heartbeat first", worker.ID)
}

// admit refuses a worker that was replaced, or given up on. No sweep would take
// back what the latter did before its next heartbeat.
func (c *Core) admit(m *member, worker api.WorkerRef) error {
	now := c.fleet.standingOf(m)
	if err := now.checkEpoch(worker.Epoch); err != nil || !now.givenUp {
		return err
	}
	return errNoHeartbeat(worker)
}

// Poll waits for a task that is leased to a worker, and that it does not hold. It never writes.
func (c *Core) Poll(ctx context.Context, worker api.WorkerRef, held ...api.TaskRef) (api.Task, error) {
	m := c.fleet.find(worker.ID)
	if m == nil {
		return api.Task{}, errUnknownWorker(worker.ID)
	}
	c.fleet.change(m, func(s *standing) { s.polls++ })
	defer c.fleet.change(m, func(s *standing) { s.polls-- })
	c.fleet.nudge()
	task, err := store.Await(store.WithTenant(ctx, m.tenant), c.store, store.WorkerTopic(m.id), func(v store.View) (api.Task, bool, error) {
		if err := c.admit(m, worker); err != nil {
			return api.Task{}, false, err
		}
		task, found, err := v.NextTask(m.id, held)
		if found {
			err = addText(v, task.Work)
		}
		return task, found, err
	})
	if err != nil {
		return api.Task{}, err
	}
	return c.addEnv(addCallerEnv(task, c.fleet.standingOf(m).Info, c.options.DataDir))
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

// addEnv leaves the env empty if it can never be read. The worker, who has the
// names, then fails the session.
func (c *Core) addEnv(task api.Task) (_ api.Task, err error) {
	if task.Start == nil && task.Job == nil && task.Land == nil && task.Check == nil {
		return task, nil
	}
	task.Env, err = c.envs.load(task.SessionID)
	if err != nil {
		if api.AsProblem(err).Status == http.StatusServiceUnavailable {
			return api.Task{}, err
		}
		slog.Error("can't read a session's env", "session", task.SessionID, "error", err)
	}
	task.Access = map[string]string{"ANDON_URL": c.access.url, "ANDON_TOKEN": c.agentToken(task.SessionID)}
	return task, nil
}

// Report logs what a worker saw, once, unless the worker or its lease is stale.
func (c *Core) Report(ctx context.Context, worker api.WorkerRef, report api.Report) error {
	m := c.fleet.find(worker.ID)
	if m == nil {
		return errUnknownWorker(worker.ID)
	}
	var applied store.Applied
	err := commitReport(store.WithTenant(ctx, m.tenant), c.store, report, func(tx *store.Tx) (err error) {
		if err := c.admit(m, worker); err != nil {
			return err
		}
		applied, err = takeReport(tx, worker.ID, report)
		return err
	})
	if status := applied.Session.Status; status == api.Ended || status == api.Queued {
		c.fleet.recount(m)
	}
	switch {
	case err != nil:
	case applied.Session.Removed:
		err = c.removeEnvs(report.SessionID)
	case report.Done && applied.Session.HasLaunched: // The worker has its own copy now.
		err = callerEnvsIn(c.options.DataDir).remove(report.SessionID)
	}
	return err
}

// takeReport applies nothing that the log has already. It knows a resend by its
// task being done, by its stretch of the journal, or by its id.
func takeReport(tx *store.Tx, worker string, report api.Report) (applied store.Applied, err error) {
	var lease store.Lease
	if report.Task != nil {
		lease, err = tx.Lease(worker, report.SessionID, *report.Task)
		switch {
		case err != nil, lease.Done && report.Done:
			return applied, err
		case lease.Done:
			return applied, api.Conflict(api.CodeStale, "task %d is over", report.Task.ID)
		}
	}
	if report.Journal != nil {
		if fresh, err := tx.TakeJournal(report.RunRef, *report.Journal); err != nil || !fresh {
			return applied, err
		}
	}
	var nonce store.Nonce
	if report.ID != "" {
		nonce, err = store.NewNonce(workerActor(worker) + "\x00" + report.ID)
		if err != nil {
			return applied, err
		}
		if used, err := tx.Recall(nonce, new(any)); used || err != nil {
			return applied, err
		}
	}
	applied, news, err := observe(tx, worker, report)
	if err == nil && news {
		err = tx.Remember(nonce, nil)
	}
	if err == nil && report.Done && report.Task != nil {
		err = tx.Finish(lease, outcomeOf(report, applied.Session))
	}
	return applied, err
}

func observe(tx *store.Tx, worker string, report api.Report) (applied store.Applied, news bool, err error) {
	rules, err := rulesFor(tx.View, report)
	if err != nil {
		return applied, false, err
	}
	applied, err = decide(tx, report.SessionID, workerActor(worker), func(s session.Session) (session.Change, error) {
		if err := checkClaim(s, worker, report); err != nil {
			return session.Change{}, err
		}
		change, err := s.Observe(worker, report, rules)
		news = len(change.Events) > 0
		return change, err
	})
	return applied, news, err
}

// checkClaim keeps a worker from a queued session that it was not given, and from claiming one for another.
func checkClaim(s session.Session, worker string, report api.Report) error {
	allowed := s.Worker != "" || report.Task != nil
	for _, event := range report.Events {
		if claim, ok := event.(api.SessionAssigned); ok && claim.Worker != worker {
			allowed = false
		}
	}
	if !allowed {
		return api.Conflict(api.CodeStale, "session %s was not given to this worker", s.ID)
	}
	return nil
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
