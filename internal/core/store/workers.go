package store

import "github.com/andon/andon/api"

// Worker is what outlasts a core of what it knows of a worker.
type Worker struct {
	Info     api.WorkerInfo `json:"info"`
	Tenant   string         `json:"tenant"`
	KeyHash  string         `json:"key_hash"`
	Life     string         `json:"life"`
	Epoch    int64          `json:"epoch"`
	Draining bool           `json:"draining,omitempty"`
	Silent   bool           `json:"silent,omitempty"` // its sessions read as unreachable
}

// SaveWorker adds or replaces a worker.
func (tx *Tx) SaveWorker(worker Worker) error {
	silent := 0
	if worker.Silent {
		silent = 1
	}
	tx.topics = append(tx.topics, WorkerTopic(worker.Info.ID))
	return tx.conn.exec(`
		INSERT INTO workers (id, silent, state) VALUES (?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET silent = excluded.silent, state = excluded.state`, worker.Info.ID, silent, asJSON{worker})
}

// RemoveWorker drops a worker.
func (tx *Tx) RemoveWorker(id string) error {
	return tx.conn.exec(`DELETE FROM workers WHERE id = ?`, id)
}

// Workers reads every worker, of every tenant.
func (v View) Workers() ([]Worker, error) {
	return documents[Worker](v.conn, `SELECT state FROM workers ORDER BY id`)
}

// Load counts the sessions that a worker runs, and those that it has been given to start.
func (v View) Load(worker string) (count int, err error) {
	_, err = v.conn.one(`
		SELECT (SELECT count(*) FROM sessions WHERE worker = ?1 AND status != 'ended' AND status != 'queued') + (
			SELECT count(*) FROM tasks t JOIN sessions s ON s.id = t.session_id
			WHERE t.worker = ?1 AND t.done_at IS NULL AND s.status = 'queued' AND t.work ->> 'start' IS NOT NULL)`,
		[]any{worker}, &count)
	return count, err
}
