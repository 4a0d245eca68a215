package store

import (
	"fmt"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

// CoreActor is the actor of the events that the core logs without a request.
const CoreActor = "core"

// The topics of placement.
const (
	UnplacedTopic  Topic = "unplaced"  // a task was added that needs a worker to be chosen
	WithdrawnTopic Topic = "withdrawn" // a session ended while it was queued
)

// WorkerTopic is woken when there may be a task for that worker.
func WorkerTopic(id string) Topic { return Topic("worker " + id) }

// UnplacedTask is a task for which no worker has been chosen yet.
type UnplacedTask struct {
	TaskID            int64
	Tenant, SessionID string
	Needs             session.Needs
	Reason            string // why its session is waiting, as the session currently shows it
}

// Unplaced reads the unplaced tasks whose id is above afterTask, oldest first.
func (r TaskReader) Unplaced(afterTask int64) (list []UnplacedTask, err error) {
	err = r.view.conn.each(`
		SELECT t.id, t.tenant, t.session_id, t.needs, coalesce(s.state ->> 'queue_reason', '')
		FROM tasks t JOIN sessions s ON s.id = t.session_id
		WHERE t.worker = '' AND t.id > ? AND t.done_at IS NULL AND t.needs IS NOT NULL ORDER BY t.id`,
		[]any{afterTask}, func(row scanner) (bool, error) {
			var task UnplacedTask
			err := row.Scan(&task.TaskID, &task.Tenant, &task.SessionID, asJSON{&task.Needs}, &task.Reason)
			list = append(list, task)
			return true, err
		})
	return list, err
}

// Place leases a task to a worker. It returns false if the task has finished or already has a worker.
func (w TaskWriter) Place(taskID int64, worker string) (bool, error) {
	w.tx.topics = append(w.tx.topics, WorkerTopic(worker))
	return w.tx.conn.one(`UPDATE tasks SET worker = ?, epoch = epoch + 1 WHERE id = ? AND worker = '' AND done_at IS NULL RETURNING 1`,
		[]any{worker, taskID}, new(int))
}

// TakeBack takes the start tasks of sessions that are still queued away from a worker, so that they can be placed
// again. The worker keeps its other tasks: no other worker could do them, and it may have begun them.
func (w TaskWriter) TakeBack(worker string) error {
	err := w.tx.conn.exec(`
		UPDATE tasks SET worker = '' WHERE worker = ? AND done_at IS NULL AND needs IS NOT NULL
		AND EXISTS (SELECT 1 FROM sessions s WHERE s.id = tasks.session_id AND s.status = 'queued')`, worker)
	if err != nil {
		return err
	}
	return w.wakeLandingWorkers()
}

// wakeLandingWorkers wakes every worker that has an unfinished landing. Call it when a landing queue changes,
// because that is the only kind of queue that several workers share.
func (w TaskWriter) wakeLandingWorkers() error {
	return w.tx.conn.each(`SELECT DISTINCT worker FROM tasks WHERE done_at IS NULL AND line LIKE ?`, []any{landingQueue + "%"},
		func(row scanner) (bool, error) {
			var worker string
			err := row.Scan(&worker)
			w.tx.topics = append(w.tx.topics, WorkerTopic(worker))
			return true, err
		})
}

// Next reads a worker's oldest task that is at the front of its queue. It skips the tasks in held, which the worker
// already has. A landing whose worker has missed its heartbeats does not block the tasks behind it.
func (r TaskReader) Next(worker string, held []api.TaskRef) (task api.Task, found bool, err error) {
	names := make([]string, len(held))
	for i, lease := range held {
		names[i] = fmt.Sprintf("%d.%d", lease.ID, lease.Epoch)
	}
	found, err = r.view.conn.one(`
		SELECT t.id, t.epoch, t.tenant, t.session_id, t.run, t.work FROM tasks t
		WHERE t.worker = ? AND t.done_at IS NULL
		  AND CAST(t.id AS TEXT) || '.' || CAST(t.epoch AS TEXT) NOT IN (SELECT value FROM json_each(?))
		  AND NOT EXISTS (
		      SELECT 1 FROM tasks e INDEXED BY tasks_by_line
		      WHERE e.line IN (t.line, t.session_id) AND e.id < t.id AND e.done_at IS NULL
		        AND NOT EXISTS (SELECT 1 FROM workers w WHERE w.id = e.worker AND w.silent = 1))
		ORDER BY t.id LIMIT 1`,
		[]any{worker, asJSON{names}},
		&task.ID, &task.Epoch, &task.Tenant, &task.SessionID, &task.Run, asJSON{&task.Work})
	return task, found, err
}

// Lease is a worker's right to run a task and report on it.
type Lease struct {
	Done bool // the task has finished

	taskID    int64
	worker    string
	isLanding bool
}

// Lease reads a worker's lease on a task. It fails if the lease has ended, or if the task does not belong to that
// session.
func (r TaskReader) Lease(worker, sessionID string, task api.TaskRef) (Lease, error) {
	var line string
	var doneAt int64
	held, err := r.view.conn.one(`SELECT line, coalesce(done_at, 0) FROM tasks WHERE id = ? AND epoch = ? AND worker = ? AND session_id = ?`,
		[]any{task.ID, task.Epoch, worker, sessionID}, &line, &doneAt)
	if err == nil && !held {
		err = api.Conflict(api.CodeStale, "the lease on task %d has ended", task.ID)
	}
	return Lease{Done: doneAt != 0, taskID: task.ID, worker: worker, isLanding: strings.HasPrefix(line, landingQueue)}, err
}
