package store

// conn runs statements in a transaction, for one tenant or, with none, for all.
// Statements take no context: cancelling one would undo a whole batch.
type conn struct {
	*pipeline
	tenant string
}

// scanner is one row of an answer.
type scanner interface{ Scan(into ...any) error }

// exec queues a write. It goes out with the next read or the commit, and if it
// fails then, so does the update that made it.
func (c conn) exec(query string, args ...any) error {
	s, err := c.statement(query, args)
	if err != nil {
		return err
	}
	return c.queue(s)
}

// each calls fn for every row, until it gives false. fn may run no statement.
// PostgreSQL sends every row regardless, so a long answer needs a LIMIT.
func (c conn) each(query string, args []any, fn func(scanner) (bool, error)) error {
	s, err := c.statement(query, args)
	if err != nil {
		return err
	}
	s.row = fn
	return c.ask(s)
}

// one scans the first row, and reports whether there was one.
func (c conn) one(query string, args []any, into ...any) (found bool, err error) {
	err = c.each(query, args, func(row scanner) (bool, error) {
		found = true
		return false, row.Scan(into...)
	})
	return found, err
}

// documents reads a column of JSON. The list is never nil.
func documents[T any](c conn, query string, args ...any) ([]T, error) {
	list := []T{}
	err := c.each(query, args, func(row scanner) (bool, error) {
		var item T
		err := row.Scan(asJSON{&item})
		list = append(list, item)
		return true, err
	})
	return list, err
}

// column reads a column of texts or numbers.
func column[T string | int64](c conn, query string, args ...any) (list []T, err error) {
	err = c.each(query, args, func(row scanner) (bool, error) {
		var item T
		err := row.Scan(&item)
		list = append(list, item)
		return true, err
	})
	return list, err
}

func (c conn) statement(query string, args []any) (statement, error) {
	t, err := c.translated(query)
	if err != nil {
		return statement{}, err
	}
	if t.takesTenant {
		args = append(args[:len(args):len(args)], c.tenant)
	}
	values, err := storable(args)
	return statement{sql: t.sql, args: values, writes: t.writes, owner: c.current}, err
}
