package fleet

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/store"
)

const (
	// maxDecisions limits how long one pass keeps the store's writer busy.
	maxDecisions = 100
	// placerRetryDelay is the time between passes while the store can't be used.
	placerRetryDelay = 500 * time.Millisecond
)

// placer leases each queued start to a worker, or records why it has to wait.
// It is one goroutine, and nothing else raises a worker's load (its number of
// sessions), so a worker never gets more sessions than its capacity.
//
// It keeps the queue in memory, grouped by what the tasks need. A pass therefore
// checks the workers once for each group, no matter how many sessions are waiting.
type placer struct {
	registry   *registry
	db         *store.Store
	groups     map[string][]store.UnplacedTask // the tasks of each group, oldest first
	lastTaskID int64                           // the newest task in groups so far
}

// decision leases a task to a worker or, if worker is nil, records the task's Reason for waiting.
type decision struct {
	store.UnplacedTask
	worker *member
}

func (p *placer) run(ctx context.Context) {
	var queued <-chan struct{}
	withdrawn := p.db.Changed(store.WithdrawnTopic)
	hasNewTasks := true
	wasFailing := false
	for ctx.Err() == nil {
		if hasNewTasks {
			queued = p.db.Changed(store.UnplacedTopic)
		}
		hasMore, err := p.pass(ctx, hasNewTasks)
		var retry <-chan time.Time
		wakeups := p.registry.placerWakeups
		if err != nil {
			if !wasFailing && ctx.Err() == nil {
				slog.Error("can't place sessions", "error", err)
			}
			p.invalidateAll()
			retry = time.After(placerRetryDelay)
			wakeups = nil // invalidateAll has sent a wakeup, which would skip the delay.
		} else if hasMore {
			p.registry.wakePlacer()
		}
		wasFailing = err != nil
		hasNewTasks = false
		select {
		case <-queued:
			hasNewTasks = true
		case <-withdrawn:
			withdrawn = p.db.Changed(store.WithdrawnTopic)
			p.invalidateAll()
		case <-wakeups:
		case <-retry:
		case <-ctx.Done():
		}
	}
}

// invalidateAll makes the next pass read the whole queue and every worker's load again.
func (p *placer) invalidateAll() {
	for _, m := range p.registry.list(allTenants) {
		p.registry.invalidateLoad(m)
	}
	p.registry.invalidateQueue()
}

// pass makes and commits up to maxDecisions decisions. hasMore says that it reached that limit.
func (p *placer) pass(ctx context.Context, hasNewTasks bool) (hasMore bool, err error) {
	if err := p.refresh(ctx, hasNewTasks); err != nil {
		return false, err
	}
	decisions := p.plan()
	if len(decisions) == 0 {
		return false, nil
	}
	err = p.db.Update(ctx, func(tx *store.Tx) error {
		for _, d := range decisions {
			if err := p.apply(tx, d); err != nil {
				return err
			}
		}
		return nil
	})
	return len(decisions) == maxDecisions, err
}

// refresh reads the tasks and the loads that may have changed since the last pass.
func (p *placer) refresh(ctx context.Context, hasNewTasks bool) error {
	staleLoads, queueIsStale := p.registry.takeInvalidations()
	if queueIsStale || p.groups == nil {
		p.groups = map[string][]store.UnplacedTask{}
		p.lastTaskID = 0
		hasNewTasks = true
	}
	if !hasNewTasks && len(staleLoads) == 0 {
		return nil
	}
	tasks, err := store.Read(ctx, p.db, func(v store.View) ([]store.UnplacedTask, error) {
		for _, m := range staleLoads {
			load, err := v.Workers().Load(m.id)
			if err != nil {
				return nil, err
			}
			p.registry.update(m, func(s *status) { s.load = load })
		}
		return v.Tasks().Unplaced(p.lastTaskID)
	})
	for _, task := range tasks {
		group := fmt.Sprintf("%q %#v", task.Tenant, task.Needs)
		p.groups[group] = append(p.groups[group], task)
		p.lastTaskID = task.TaskID
	}
	return err
}

// plan assigns tasks to workers, oldest first. Only then does it update the
// reasons of the tasks that must wait, because starting a session matters more.
func (p *placer) plan() (decisions []decision) {
	blocked := map[string]string{} // for each group that no worker can serve, the reason
	for len(decisions) < maxDecisions {
		group, found := p.oldestGroup(blocked)
		if !found {
			break
		}
		tasks := p.groups[group]
		worker, reason := p.registry.reserve(tasks[0].Tenant, tasks[0].Needs)
		if worker == nil {
			blocked[group] = reason
			continue
		}
		decisions = append(decisions, decision{UnplacedTask: tasks[0], worker: worker})
		p.groups[group] = tasks[1:]
		if len(tasks) == 1 {
			delete(p.groups, group)
		}
	}
	for group, reason := range blocked {
		for i := range p.groups[group] {
			if task := &p.groups[group][i]; reason != "" && task.Reason != reason && len(decisions) < maxDecisions {
				task.Reason = reason
				decisions = append(decisions, decision{UnplacedTask: *task})
			}
		}
	}
	return decisions
}

// oldestGroup returns the group with the oldest task, among those that are not blocked.
func (p *placer) oldestGroup(blocked map[string]string) (oldest string, found bool) {
	for group, tasks := range p.groups {
		if _, isBlocked := blocked[group]; isBlocked {
			continue
		}
		if !found || tasks[0].TaskID < p.groups[oldest][0].TaskID {
			oldest = group
			found = true
		}
	}
	return oldest, found
}

func (p *placer) apply(tx *store.Tx, d decision) error {
	if d.worker == nil {
		return recordWaitReason(tx, d.SessionID, d.Reason)
	}
	// A sweep or a drain may have been committed since the worker was chosen.
	if current := p.registry.statusOf(d.worker); current.timedOut || current.Draining {
		p.registry.invalidateLoad(d.worker)
		p.registry.invalidateQueue()
		return nil
	}
	placed, err := tx.Tasks().Place(d.TaskID, d.worker.id)
	if !placed {
		p.registry.invalidateLoad(d.worker)
	}
	return err
}

func recordWaitReason(tx *store.Tx, sessionID, reason string) error {
	s, err := tx.Sessions().Get(sessionID)
	if api.HasCode(err, api.CodeUnknownSession) {
		return nil // The session was stopped and removed meanwhile.
	}
	if err != nil {
		return err
	}
	_, err = tx.Apply(s, store.CoreActor, s.RecordWaitReason(reason))
	return err
}
