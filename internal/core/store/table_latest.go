package store

import (
	"maps"
	"slices"
)

// latest reads a session's rows that meet each condition in turn, newest first, until it has about maxPageBytes.
// It returns them oldest first.
func (t table[T]) latest(v View, sessionID string, conditions ...string) (items []T, omitted int, err error) {
	byPosition := map[int64]T{}
	size := 0
	full := false
	take := func(row scanner) (bool, error) {
		full = size > maxPageBytes
		if full {
			return false, nil
		}
		var position int64
		var document string
		var item T
		err := row.Scan(&position, &document)
		if err == nil {
			err = asJSON{&item}.Scan(document)
		}
		byPosition[position] = item
		size += len(document)
		return true, err
	}
	for _, condition := range conditions {
		query := t.sql(`SELECT position, state FROM %[1]s WHERE session_id = ? AND ` + condition + ` ORDER BY position DESC`)
		if err := v.conn.each(query, []any{sessionID}, take); err != nil {
			return nil, 0, err
		}
	}
	items = make([]T, 0, len(byPosition))
	for _, position := range slices.Sorted(maps.Keys(byPosition)) {
		items = append(items, byPosition[position])
	}
	if !full {
		return items, 0, nil
	}
	var total int
	_, err = v.conn.one(t.sql(`SELECT count(*) FROM %[1]s WHERE session_id = ?`), []any{sessionID}, &total)
	return items, total - len(items), err
}
