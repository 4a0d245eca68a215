package store

// Counts summarizes the store, for metrics.
type Counts struct {
	Seq             int64 // the sequence number of the last event
	Sessions        []SessionCount
	OpenEscalations int64
	QueuedTasks     int64
	LeasedTasks     int64
}

// SessionCount is the number of a tenant's sessions that have one status.
type SessionCount struct {
	Tenant, Status string
	N              int64
}

// Counts counts the sessions that have not ended, the open escalations and the unfinished tasks.
func (v View) Counts() (counts Counts, err error) {
	counts.Seq, err = v.head()
	if err != nil {
		return counts, err
	}
	_, err = v.conn.one(`SELECT count(*) - count(nullif(worker, '')), count(nullif(worker, '')) FROM tasks WHERE done_at IS NULL`, nil, &counts.QueuedTasks, &counts.LeasedTasks)
	if err != nil {
		return counts, err
	}
	_, err = v.conn.one(`SELECT count(*) FROM escalations WHERE state ->> 'state' = 'open'`, nil, &counts.OpenEscalations)
	if err != nil {
		return counts, err
	}
	err = v.conn.each(`SELECT state ->> 'tenant', status, count(*) FROM sessions WHERE status != 'ended' GROUP BY 1, 2`, nil,
		func(row scanner) (bool, error) {
			var count SessionCount
			err := row.Scan(&count.Tenant, &count.Status, &count.N)
			counts.Sessions = append(counts.Sessions, count)
			return true, err
		})
	return counts, err
}
