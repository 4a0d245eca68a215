package store

import (
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

// Outcome is how a task finished, kept for whoever waits on it or asks again.
type Outcome struct {
	Problem *api.Problem `json:"problem,omitempty"`
	Session *api.Session `json:"session,omitempty"` // as a stop left it
	Removal api.Removal  `json:"removal,omitzero"`
}

func (tx *Tx) enqueue(s session.Session, work api.Work) (int64, error) {
	tx.topics = append(tx.topics, QueueTopic)
	return tx.conn.insert(`INSERT INTO tasks (session_id, run, work, needs, line) VALUES (?, ?, ?, ?, ?)`,
		s.ID, s.Run, asJSON{work}, asJSON{s.Needs()}, lineOf(s, work))
}

func lineOf(s session.Session, work api.Work) string {
	switch {
	case work.Job != nil:
		return "job " + work.Job.ID
	case work.Land != nil:
		return "land " + s.Repo
	}
	return s.ID
}

// Lease gives a worker the oldest task that is first in line,
// and whose session is that worker's, or nobody's and within its capabilities.
func (tx *Tx) Lease(worker api.WorkerInfo) (task api.Task, found bool, err error) {
	found, err = tx.conn.one(`
		SELECT t.id, t.epoch + 1, t.session_id, t.run, t.work
		FROM tasks t INDEXED BY open_tasks JOIN sessions s ON s.id = t.session_id
		WHERE t.done_at IS NULL AND t.leased_by IS NULL
		  AND NOT EXISTS (SELECT 1 FROM tasks WHERE line IN (t.line, t.session_id) AND id < t.id AND done_at IS NULL)
		  AND (s.worker = ? OR s.worker = '' AND NOT EXISTS (
		      SELECT value FROM json_each(t.needs) EXCEPT SELECT value FROM json_each(?)))
		ORDER BY t.id LIMIT 1`,
		[]any{worker.ID, asJSON{worker.Capabilities}},
		&task.ID, &task.Epoch, &task.SessionID, &task.Run, asJSON{&task.Work})
	if err != nil || !found {
		return task, false, err
	}
	return task, true, tx.conn.exec(`UPDATE tasks SET leased_by = ?, epoch = ? WHERE id = ?`, worker.ID, task.Epoch, task.ID)
}

// CheckLease refuses a lease that has ended.
func (v View) CheckLease(worker string, task api.TaskRef) error {
	held, err := v.conn.one(`SELECT 1 FROM tasks WHERE id = ? AND epoch = ? AND leased_by = ? AND done_at IS NULL`,
		[]any{task.ID, task.Epoch, worker}, new(int))
	if err == nil && !held {
		err = api.Conflict(api.CodeStale, "the lease on task %d has ended", task.ID)
	}
	return err
}

// EndLeases puts a worker's tasks back in the queue, in their old places.
func (tx *Tx) EndLeases(worker string) error {
	tx.topics = append(tx.topics, QueueTopic)
	return tx.conn.exec(`UPDATE tasks INDEXED BY open_tasks SET leased_by = NULL WHERE done_at IS NULL AND leased_by = ?`, worker)
}

// Finish takes a task out of the queue.
func (tx *Tx) Finish(taskID int64, outcome Outcome) error {
	tx.topics = append(tx.topics, QueueTopic)
	return tx.conn.exec(`UPDATE tasks SET outcome = ?, done_at = ? WHERE id = ?`, asJSON{outcome}, time.Now().UnixMicro(), taskID)
}

func (tx *Tx) abandonTasks(sessionID string) error {
	tx.topics = append(tx.topics, QueueTopic)
	return tx.conn.exec(`UPDATE tasks INDEXED BY open_tasks SET outcome = ?, done_at = ? WHERE session_id = ? AND done_at IS NULL`,
		asJSON{Outcome{Problem: UnknownSession(sessionID)}}, time.Now().UnixMicro(), sessionID)
}

// Outcome reads how a task finished, if it has.
func (v View) Outcome(taskID int64) (outcome Outcome, done bool, err error) {
	done, err = v.conn.one(`SELECT outcome FROM tasks WHERE id = ? AND done_at IS NOT NULL`, []any{taskID}, asJSON{&outcome})
	return outcome, done, err
}

// IsRemoving reports whether a session's removal is queued or under way.
func (v View) IsRemoving(sessionID string) (bool, error) {
	return v.conn.one(`SELECT 1 FROM tasks WHERE line = ? AND done_at IS NULL AND work ->> 'remove' IS NOT NULL`, []any{sessionID}, new(int))
}
