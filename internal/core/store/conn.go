package store

// conn runs statements in a transaction. If tenant is set, they see only that tenant's rows. Statements take no
// context, because cancelling one would undo a whole batch of updates.
type conn struct {
	*pipeline
	tenant string
}

// scanner is one row of a query's result.
type scanner interface{ Scan(into ...any) error }

// exec queues a write, which is sent with the next read or the commit. If the write fails at that point, the update
// that queued it fails.
func (c conn) exec(query string, args ...any) error {
	s, err := c.statement(query, args)
	if err != nil {
		return err
	}
	return c.queue(s)
}

// each calls fn for every row, until fn returns false. fn must not run a statement. PostgreSQL sends all the rows
// even if fn stops early, so a query with many rows needs a LIMIT.
func (c conn) each(query string, args []any, fn func(scanner) (bool, error)) error {
	s, err := c.statement(query, args)
	if err != nil {
		return err
	}
	s.row = fn
	return c.sendNow(s)
}

// one scans the first row, and reports whether there was one.
func (c conn) one(query string, args []any, into ...any) (found bool, err error) {
	err = c.each(query, args, func(row scanner) (bool, error) {
		found = true
		return false, row.Scan(into...)
	})
	return found, err
}

// readJSONColumn reads a column of JSON documents. The returned slice is never nil.
func readJSONColumn[T any](c conn, query string, args ...any) ([]T, error) {
	list := []T{}
	err := c.each(query, args, func(row scanner) (bool, error) {
		var item T
		err := row.Scan(asJSON{&item})
		list = append(list, item)
		return true, err
	})
	return list, err
}

// readColumn reads a column of strings or numbers.
func readColumn[T string | int64](c conn, query string, args ...any) (list []T, err error) {
	err = c.each(query, args, func(row scanner) (bool, error) {
		var item T
		err := row.Scan(&item)
		list = append(list, item)
		return true, err
	})
	return list, err
}

// statement prepares a query and its arguments for this database and tenant.
func (c conn) statement(query string, args []any) (statement, error) {
	t, err := c.translated(query)
	if err != nil {
		return statement{}, err
	}
	if t.takesTenant {
		args = append(args[:len(args):len(args)], c.tenant)
	}
	values, err := storableValues(args)
	return statement{sql: t.sql, args: values, writes: t.writes, owner: c.current}, err
}
