package store

import (
	"errors"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

// landingQueue is the prefix of the name of every landing queue.
const landingQueue = "land "

// Outcome is the result of a finished task. It is stored for callers that wait for the task or repeat their
// request.
type Outcome struct {
	Problem *api.Problem `json:"problem,omitempty"`
	Session *api.Session `json:"session,omitempty"` // the session's state after a stop
	Removal api.Removal  `json:"removal,omitzero"`
}

// TaskReader reads the queue of tasks for workers.
type TaskReader struct{ view View }

// Tasks returns the reader for this view.
func (v View) Tasks() TaskReader { return TaskReader{v} }

// TaskWriter adds, leases and finishes tasks.
type TaskWriter struct {
	TaskReader
	tx *Tx
}

// Tasks returns the writer for this transaction.
func (tx *Tx) Tasks() TaskWriter { return TaskWriter{tx.View.Tasks(), tx} }

func (w TaskWriter) enqueue(s session.Session, work api.Work) (int64, error) {
	var needs any
	worker := s.Worker
	topic := WorkerTopic(s.Worker)
	if asked := s.Needs(work); asked != nil {
		needs = asJSON{asked}
		worker = ""
		topic = UnplacedTopic
	}
	w.tx.topics = append(w.tx.topics, topic)
	id := w.nextID()
	return id, w.tx.conn.exec(`INSERT INTO tasks (id, tenant, session_id, run, work, needs, line, worker, epoch) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)`,
		id, s.Tenant, s.ID, s.Run, asJSON{work}, needs, queueOf(s, work), worker)
}

// queueOf returns the name of the queue that a task belongs in. The tasks of one queue run one at a time, in
// order. The name is stored in the column "line".
func queueOf(s session.Session, work api.Work) string {
	switch kind := work.Kind(); {
	case kind.Queue == api.JobQueue:
		return "job " + work.Job.ID
	case kind.Queue == api.KindQueue:
		return kind.Name + " " + s.ID
	case kind.Queue == api.LandingQueue && api.IsGitURL(s.Repo):
		return landingQueue + s.Tenant + " " + s.Repo
	case kind.Queue == api.LandingQueue:
		return landingQueue + s.Worker + " " + s.Repo
	}
	return s.ID
}

// syncWithSession updates a session's unfinished tasks after the session was removed, got a worker, or ended while
// it was queued.
func (w TaskWriter) syncWithSession(was, now session.Session) error {
	switch {
	case now.Removed:
		return w.abandon(now, `1 = 1`, UnknownSession(now.ID))
	case was.Worker == "" && now.Worker != "":
		w.tx.topics = append(w.tx.topics, WorkerTopic(now.Worker))
		return w.tx.conn.exec(`UPDATE tasks SET worker = ? WHERE session_id = ? AND done_at IS NULL AND needs IS NULL`, now.Worker, now.ID)
	case was.Status == api.Queued && now.Status == api.Ended:
		w.tx.topics = append(w.tx.topics, WithdrawnTopic)
		return errors.Join(w.failUnplacedJobs(now), w.abandon(now, `(needs IS NOT NULL OR worker = '')`, session.ErrEnded))
	}
	return nil
}

// failUnplacedJobs logs a failure for each job of a session that never got a worker, because no worker will report on
// those jobs.
func (w TaskWriter) failUnplacedJobs(s session.Session) error {
	unplaced, err := readJSONColumn[api.Work](w.tx.conn, `SELECT work FROM tasks WHERE session_id = ? AND done_at IS NULL AND worker = '' ORDER BY id`, s.ID)
	for _, work := range unplaced {
		if err == nil && work.Job != nil {
			_, err = w.tx.Apply(s, CoreActor, s.Record(api.JobFinished{ID: work.Job.ID, State: api.JobFailed, Error: "the session ended before it started"}))
		}
	}
	return err
}

// abandon marks some of a session's unfinished tasks as failed, with cause as their outcome. which is the SQL
// condition that selects them.
func (w TaskWriter) abandon(s session.Session, which string, cause *api.Problem) error {
	w.tx.topics = append(w.tx.topics, QueueTopic, WorkerTopic(s.Worker))
	return w.tx.conn.exec(`UPDATE tasks SET outcome = ?, done_at = ? WHERE session_id = ? AND done_at IS NULL AND `+which,
		asJSON{Outcome{Problem: cause}}, time.Now().UnixMicro(), s.ID)
}

// Finish stores a task's outcome, which takes the task out of its queue.
func (w TaskWriter) Finish(lease Lease, outcome Outcome) error {
	w.tx.topics = append(w.tx.topics, QueueTopic, WorkerTopic(lease.worker))
	err := w.tx.conn.exec(`UPDATE tasks SET outcome = ?, done_at = ? WHERE id = ?`, asJSON{outcome}, time.Now().UnixMicro(), lease.taskID)
	if err == nil && lease.isLanding {
		err = w.wakeLandingWorkers()
	}
	return err
}

// Outcome reads how a task finished, if it has.
func (r TaskReader) Outcome(taskID int64) (outcome Outcome, done bool, err error) {
	done, err = r.view.conn.one(`SELECT outcome FROM tasks WHERE id = ? AND done_at IS NOT NULL`, []any{taskID}, asJSON{&outcome})
	return outcome, done, err
}

// IsRemoving reports whether a session's removal is queued or under way.
func (r TaskReader) IsRemoving(sessionID string) (bool, error) {
	return r.view.conn.one(`SELECT 1 FROM tasks WHERE line = ? AND done_at IS NULL AND work ->> 'remove' IS NOT NULL`, []any{sessionID}, new(int))
}
