package store

// SettingReader reads the settings that all cores of one store share. They are not in the log.
type SettingReader struct{ view View }

// Settings returns the reader for this view.
func (v View) Settings() SettingReader { return SettingReader{v} }

// SettingWriter changes settings.
type SettingWriter struct {
	SettingReader
	tx *Tx
}

// Settings returns the writer for this transaction.
func (tx *Tx) Settings() SettingWriter { return SettingWriter{tx.View.Settings(), tx} }

// Get reads a setting. It returns "" if the setting was never set.
func (r SettingReader) Get(name string) (value string, err error) {
	_, err = r.view.conn.one(`SELECT value FROM settings WHERE name = ?`, []any{name}, &value)
	return value, err
}

// Set replaces a setting.
func (w SettingWriter) Set(name, value string) error {
	return w.tx.conn.exec(`INSERT INTO settings (name, value) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value`, name, value)
}

// SetOnce sets a setting unless it already has a value. It returns the value that the setting now has.
func (w SettingWriter) SetOnce(name, value string) (string, error) {
	if old, err := w.Get(name); old != "" || err != nil {
		return old, err
	}
	return value, w.Set(name, value)
}
