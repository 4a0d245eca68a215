package store

import "github.com/andon/andon/api"

// Worker is the stored record of a worker, which is a process that runs sessions. The record survives a restart of
// the core.
type Worker struct {
	Info     api.WorkerInfo `json:"info"`
	Tenant   string         `json:"tenant"`
	KeyHash  string         `json:"key_hash"`
	Life     string         `json:"life"` // identifies the worker's current process
	Epoch    int64          `json:"epoch"`
	Draining bool           `json:"draining,omitempty"`
	Silent   bool           `json:"silent,omitempty"` // it has missed its heartbeats, so its sessions show as unreachable
}

// WorkerReader reads the stored records of workers.
type WorkerReader struct{ view View }

// Workers returns the reader for this view.
func (v View) Workers() WorkerReader { return WorkerReader{v} }

// WorkerWriter saves and removes the records of workers.
type WorkerWriter struct {
	WorkerReader
	tx *Tx
}

// Workers returns the writer for this transaction.
func (tx *Tx) Workers() WorkerWriter { return WorkerWriter{tx.View.Workers(), tx} }

// Save adds or replaces a worker.
func (w WorkerWriter) Save(worker Worker) error {
	silent := 0
	if worker.Silent {
		silent = 1
	}
	w.tx.topics = append(w.tx.topics, WorkerTopic(worker.Info.ID))
	return w.tx.conn.exec(`
		INSERT INTO workers (id, silent, state) VALUES (?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET silent = excluded.silent, state = excluded.state`, worker.Info.ID, silent, asJSON{worker})
}

// Remove drops a worker.
func (w WorkerWriter) Remove(id string) error {
	return w.tx.conn.exec(`DELETE FROM workers WHERE id = ?`, id)
}

// All reads every worker, of every tenant.
func (r WorkerReader) All() ([]Worker, error) {
	return readJSONColumn[Worker](r.view.conn, `SELECT state FROM workers ORDER BY id`)
}

// Load counts the sessions that a worker runs, plus the queued sessions that it has been assigned to start.
func (r WorkerReader) Load(worker string) (count int, err error) {
	_, err = r.view.conn.one(`
		SELECT (SELECT count(*) FROM sessions WHERE worker = ?1 AND status != 'ended' AND status != 'queued') + (
			SELECT count(*) FROM tasks t JOIN sessions s ON s.id = t.session_id
			WHERE t.worker = ?1 AND t.done_at IS NULL AND s.status = 'queued' AND t.work ->> 'start' IS NOT NULL)`,
		[]any{worker}, &count)
	return count, err
}
