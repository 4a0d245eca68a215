package store

// Setting reads what the cores of one store share beside the log. It is empty if it was never set.
func (v View) Setting(name string) (value string, err error) {
	_, err = v.conn.one(`SELECT value FROM settings WHERE name = ?`, []any{name}, &value)
	return value, err
}

// Set replaces a setting.
func (tx *Tx) Set(name, value string) error {
	return tx.conn.exec(`INSERT INTO settings (name, value) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value`, name, value)
}

// SetOnce gives a setting a value unless it has one, and reads it.
func (tx *Tx) SetOnce(name, value string) (string, error) {
	if old, err := tx.Setting(name); old != "" || err != nil {
		return old, err
	}
	return value, tx.Set(name, value)
}
