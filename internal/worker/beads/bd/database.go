// Package bd reads and changes a repo's backlog through bd.
//
// A call takes half a second and holds the whole database, so calls wait in one
// queue for each database, and what was read is kept until the database changes.
package bd

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/andon/andon/api"
)

// The codes of this package's problems, beside api.CodeBeadTaken.
const (
	CodeNoBeads = "no_beads"

	codeMissing = "bd_missing"
	codeBusy    = "bd_busy"
	codeFailed  = "bd_failed"
	codeUnknown = "unknown_bead"
	codeClosed  = "bead_closed"
	codeBlocked = "bead_blocked"
)

// Database is the beads of one repo.
type Database struct {
	Dir string // the .beads folder

	callLimit, lockLimit time.Duration
	queue                queue
	writes               atomic.Int64
	backlog              memo[backlog]
	export               memo[[]issue]
	histories            sync.Map // of *memo[[]event], by bead
}

// Databases hands out one Database for each folder. The zero value is ready.
type Databases struct{ byDir sync.Map }

// At gives the database in a .beads folder.
func (d *Databases) At(dir string) *Database {
	db, _ := d.byDir.LoadOrStore(dir, &Database{Dir: dir, callLimit: 30 * time.Second, lockLimit: 3 * time.Second})
	return db.(*Database)
}

// Find gives the database of a checkout. As with bd, a linked worktree shares
// that of the main checkout, unless it has data of its own. It runs nothing.
func (d *Databases) Find(checkout, mainCheckout string) (*Database, error) {
	own, shared := filepath.Join(checkout, ".beads"), filepath.Join(mainCheckout, ".beads")
	if holds(own, "redirect", "embeddeddolt", "dolt") || !holds(shared, ".") {
		shared = own
	}
	if dir := followRedirect(shared); holds(dir, "metadata.json", "config.yaml") {
		return d.At(dir), nil
	}
	return nil, noBeads(checkout)
}

func noBeads(checkout string) error {
	return api.Invalid(CodeNoBeads, "%s has no beads", checkout).WithHint("run `bd init` there, or start a session without a bead")
}

func holds(dir string, anyOf ...string) bool {
	return slices.ContainsFunc(anyOf, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

func followRedirect(dir string) string {
	text, _ := os.ReadFile(filepath.Join(dir, "redirect")) // Most have none.
	for line := range strings.Lines(string(text)) {
		switch target := strings.TrimSpace(line); {
		case filepath.IsAbs(target):
			return filepath.Clean(target)
		case target != "" && target[0] != '#':
			return filepath.Join(filepath.Dir(dir), target)
		}
	}
	return dir
}

// unseenFor is how long a reading is trusted when the database is on a server.
const unseenFor = 10 * time.Second

// version differs once the database has been written to, and costs no call of bd.
// File times are of no use: bd touches its files when it reads, too.
func (db *Database) version() string {
	var metadata struct {
		Mode string `json:"dolt_mode"`
	}
	text, _ := os.ReadFile(filepath.Join(db.Dir, "metadata.json"))
	_ = json.Unmarshal(text, &metadata) // bd says what is wrong with it.

	var stores string
	embedded := filepath.Join(db.Dir, "embeddeddolt")
	entries, _ := os.ReadDir(embedded)
	for _, entry := range entries {
		// The journal grows with a write. The manifest follows only as bd exits.
		store := filepath.Join(embedded, entry.Name(), ".dolt", "noms")
		manifest, _ := os.ReadFile(filepath.Join(store, "manifest"))
		stores += string(manifest)
		if journal, err := os.Stat(filepath.Join(store, strings.Repeat("v", 32))); err == nil {
			stores += fmt.Sprint(" ", journal.Size())
		}
	}
	if stores == "" || metadata.Mode != "" && metadata.Mode != "embedded" {
		stores = time.Now().Truncate(unseenFor).String()
	}
	return fmt.Sprint(db.writes.Load(), " ", stores)
}
