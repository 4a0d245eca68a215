// Package storefile gives a test direct access to the core's SQLite file, to damage it, lock it or check it.
// It is separate from harness so that only the tests that need SQLite link it.
package storefile

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite" // registers the driver

	"github.com/andon/andon/e2e/harness"
)

// Path returns the path of the SQLite file.
func Path(a *harness.Andon) string { return filepath.Join(a.Data, "andon.db") }

// Open connects to the SQLite file, as another program would.
func Open(t *testing.T, a *harness.Andon) *sql.DB {
	t.Helper()
	db := harness.Must(sql.Open("sqlite", "file:"+Path(a)+"?_pragma=busy_timeout(30000)"))(t)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { db.Close() })
	return db
}

// Exec runs SQL on the SQLite file.
func Exec(t *testing.T, a *harness.Andon, statement string) {
	t.Helper()
	db := Open(t, a)
	harness.Must(db.Exec(statement))(t)
	require.NoError(t, db.Close())
}
