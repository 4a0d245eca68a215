package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
)

// conn is one connection, with every statement that it has run kept prepared.
// Statements take no context: cancelling one would undo a whole batch.
type conn struct {
	sql        *sql.Conn
	statements map[string]*sql.Stmt
}

func connect(ctx context.Context, db *sql.DB) (*conn, error) {
	c, err := db.Conn(ctx)
	return &conn{sql: c, statements: map[string]*sql.Stmt{}}, err
}

func (c *conn) close() error {
	if c.sql == nil {
		return nil
	}
	var errs []error
	for _, statement := range c.statements {
		errs = append(errs, statement.Close())
	}
	return errors.Join(append(errs, c.sql.Close())...)
}

func (c *conn) prepared(query string) (*sql.Stmt, error) {
	if statement, ok := c.statements[query]; ok {
		return statement, nil
	}
	statement, err := c.sql.PrepareContext(context.Background(), query)
	if err == nil {
		c.statements[query] = statement
	}
	return statement, err
}

func (c *conn) exec(query string, args ...any) error {
	_, err := c.insert(query, args...)
	return err
}

// insert runs a statement, and gives the id of the last row that was added.
func (c *conn) insert(query string, args ...any) (int64, error) {
	statement, err := c.prepared(query)
	if err != nil {
		return 0, err
	}
	result, err := statement.ExecContext(context.Background(), args...)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

// each calls fn for every row, until it gives false.
func (c *conn) each(query string, args []any, fn func(scanner) (bool, error)) error {
	statement, err := c.prepared(query)
	if err != nil {
		return err
	}
	rows, err := statement.QueryContext(context.Background(), args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if more, err := fn(rows); err != nil || !more {
			return err
		}
	}
	return rows.Err()
}

// one scans the first row, and reports whether there was one.
func (c *conn) one(query string, args []any, into ...any) (found bool, err error) {
	err = c.each(query, args, func(row scanner) (bool, error) {
		found = true
		return false, row.Scan(into...)
	})
	return found, err
}

// documents reads a column of JSON. The list is never nil.
func documents[T any](c *conn, query string, args ...any) ([]T, error) {
	list := []T{}
	err := c.each(query, args, func(row scanner) (bool, error) {
		var item T
		err := row.Scan(asJSON{&item})
		list = append(list, item)
		return true, err
	})
	return list, err
}

// asJSON is a value that is stored as JSON text. To scan one, wrap a pointer.
type asJSON struct{ value any }

func (j asJSON) Value() (driver.Value, error) {
	text, err := json.Marshal(j.value)
	return string(text), err
}

func (j asJSON) Scan(column any) error {
	text, ok := column.(string)
	if !ok {
		return fmt.Errorf("a JSON column holds a %T", column)
	}
	return json.Unmarshal([]byte(text), j.value)
}

// scanner is one row of an answer.
type scanner interface{ Scan(into ...any) error }
