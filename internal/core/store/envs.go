package store

import "time"

// EnvReader reads the values of sessions' environment variables, which are kept out of the log.
type EnvReader struct{ view View }

// Envs returns the reader for this view.
func (v View) Envs() EnvReader { return EnvReader{v} }

// EnvWriter saves and removes the values of sessions' environment variables.
type EnvWriter struct {
	EnvReader
	tx *Tx
}

// Envs returns the writer for this transaction.
func (tx *Tx) Envs() EnvWriter { return EnvWriter{tx.View.Envs(), tx} }

// Get reads a session's environment variables. It returns nil if the store has none.
func (r EnvReader) Get(sessionID string) (env map[string]string, err error) {
	_, err = r.view.conn.one(`SELECT env FROM envs WHERE session_id = ?`, []any{sessionID}, asJSON{&env})
	return env, err
}

// Save stores a session's environment variables.
func (w EnvWriter) Save(sessionID string, env map[string]string) error {
	return w.tx.conn.exec(`INSERT INTO envs VALUES (?, ?, ?) ON CONFLICT (session_id) DO UPDATE SET env = excluded.env`,
		sessionID, asJSON{env}, time.Now().UnixMicro())
}

// Remove deletes a session's environment variables.
func (w EnvWriter) Remove(sessionID string) error {
	return w.tx.conn.exec(`DELETE FROM envs WHERE session_id = ?`, sessionID)
}

func (w EnvWriter) saveAll(read func() (Envs, error)) error {
	envs, err := read()
	if err != nil {
		return err
	}
	for sessionID, env := range envs {
		if err := w.Save(sessionID, env); err != nil {
			return err
		}
	}
	return nil
}

// takeAll deletes every session's environment variables, and returns them.
func (w EnvWriter) takeAll() (Envs, error) {
	envs := Envs{}
	err := w.tx.conn.each(`DELETE FROM envs RETURNING session_id, env`, nil, func(row scanner) (bool, error) {
		var sessionID string
		var env map[string]string
		err := row.Scan(&sessionID, asJSON{&env})
		envs[sessionID] = env
		return true, err
	})
	return envs, err
}
