package store

// Census is the store in numbers.
type Census struct {
	Seq             int64 // of the last event
	Sessions        []Count
	OpenEscalations int64
	QueuedTasks     int64
	LeasedTasks     int64
}

// Count is how many of a tenant's sessions have one status.
type Count struct {
	Tenant, Status string
	N              int64
}

// Census counts the sessions that have not ended, and what waits.
func (v View) Census() (census Census, err error) {
	census.Seq, err = v.head()
	if err != nil {
		return census, err
	}
	_, err = v.conn.one(`SELECT count(*) - count(nullif(worker, '')), count(nullif(worker, '')) FROM tasks WHERE done_at IS NULL`, nil, &census.QueuedTasks, &census.LeasedTasks)
	if err != nil {
		return census, err
	}
	_, err = v.conn.one(`SELECT count(*) FROM escalations WHERE state ->> 'state' = 'open'`, nil, &census.OpenEscalations)
	if err != nil {
		return census, err
	}
	err = v.conn.each(`SELECT state ->> 'tenant', status, count(*) FROM sessions WHERE status != 'ended' GROUP BY 1, 2`, nil,
		func(row scanner) (bool, error) {
			var count Count
			err := row.Scan(&count.Tenant, &count.Status, &count.N)
			census.Sessions = append(census.Sessions, count)
			return true, err
		})
	return census, err
}
