package store

import "github.com/andon/andon/api"

// RegisterWorker starts a new life of a worker, which outdates the last.
func (tx *Tx) RegisterWorker(info api.WorkerInfo) (api.WorkerRef, error) {
	worker := api.WorkerRef{ID: info.ID}
	_, err := tx.conn.one(`
		INSERT INTO workers VALUES (?, 1, ?)
		ON CONFLICT (id) DO UPDATE SET epoch = epoch + 1, info = excluded.info
		RETURNING epoch`, []any{info.ID, asJSON{info}}, &worker.Epoch)
	return worker, err
}

// Worker reads what a worker registered, if this is its current life.
func (v View) Worker(worker api.WorkerRef) (info api.WorkerInfo, err error) {
	current, err := v.conn.one(`SELECT info FROM workers WHERE id = ? AND epoch = ?`, []any{worker.ID, worker.Epoch}, asJSON{&info})
	if err == nil && !current {
		err = api.Conflict(api.CodeStale, "a newer process has registered as worker %s", worker.ID)
	}
	return info, err
}

// Workers reads every worker that has ever registered.
func (v View) Workers() ([]api.WorkerInfo, error) {
	return documents[api.WorkerInfo](v.conn, `SELECT info FROM workers ORDER BY id`)
}
