package store

import "time"

// Env reads the values of a session's env, or nil if the store has none.
func (v View) Env(sessionID string) (env map[string]string, err error) {
	_, err = v.conn.one(`SELECT env FROM envs WHERE session_id = ?`, []any{sessionID}, asJSON{&env})
	return env, err
}

// SaveEnv keeps the values of a session's env, outside the log.
func (tx *Tx) SaveEnv(sessionID string, env map[string]string) error {
	return tx.conn.exec(`INSERT INTO envs VALUES (?, ?, ?) ON CONFLICT (session_id) DO UPDATE SET env = excluded.env`,
		sessionID, asJSON{env}, time.Now().UnixMicro())
}

// RemoveEnv forgets the values of a session's env.
func (tx *Tx) RemoveEnv(sessionID string) error {
	return tx.conn.exec(`DELETE FROM envs WHERE session_id = ?`, sessionID)
}

func (tx *Tx) addEnvs(read func() (Envs, error)) error {
	envs, err := read()
	for sessionID, env := range envs {
		if err == nil {
			err = tx.SaveEnv(sessionID, env)
		}
	}
	return err
}

func (tx *Tx) takeEnvs() (Envs, error) {
	envs := Envs{}
	err := tx.conn.each(`DELETE FROM envs RETURNING session_id, env`, nil, func(row scanner) (bool, error) {
		var sessionID string
		var env map[string]string
		err := row.Scan(&sessionID, asJSON{&env})
		envs[sessionID] = env
		return true, err
	})
	return envs, err
}
