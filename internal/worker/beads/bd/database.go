// Package bd reads and changes a repo's backlog by running the bd program. It runs in the worker.
// Start reading at Database; run.go makes the calls.
//
// A call of bd takes half a second and locks the whole database. So calls wait in one queue
// for each database, and what was read is cached until the database changes.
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

// The codes of the errors that this package returns, besides api.CodeNoBeads and api.CodeBeadTaken.
const (
	codeMissing = "bd_missing"
	codeBusy    = "bd_busy"
	codeFailed  = "bd_failed"
	codeUnknown = "unknown_bead"
	codeClosed  = "bead_closed"
	codeBlocked = "bead_blocked"
)

const (
	defaultCallTimeout = 30 * time.Second
	defaultLockTimeout = 3 * time.Second
)

// Database is the beads of one repo.
type Database struct {
	Dir string // the .beads folder

	callTimeout time.Duration // for one run of bd
	lockTimeout time.Duration // for retrying while the database is locked
	queue       queue
	writes      atomic.Int64 // counts this process's writes, and is part of the version
	backlog     cache[backlog]
	export      cache[[]issue]
	histories   sync.Map // from a bead's id to a *cache[[]event]
}

// Databases keeps one Database for each folder. The zero value is ready to use.
type Databases struct{ byDir sync.Map }

// At returns the database in a .beads folder.
func (d *Databases) At(dir string) *Database {
	db, _ := d.byDir.LoadOrStore(dir, &Database{Dir: dir, callTimeout: defaultCallTimeout, lockTimeout: defaultLockTimeout})
	return db.(*Database)
}

// Find returns the database of a checkout, without running bd. As in bd itself, a linked
// worktree uses the main checkout's database, unless it has data of its own.
func (d *Databases) Find(checkout, mainCheckout string) (*Database, error) {
	dir := filepath.Join(mainCheckout, ".beads")
	if own := filepath.Join(checkout, ".beads"); containsAny(own, "redirect", "embeddeddolt", "dolt") || !containsAny(dir, ".") {
		dir = own
	}
	dir = followRedirect(dir)
	if containsAny(dir, "metadata.json", "config.yaml") {
		return d.At(dir), nil
	}
	return nil, errNoBeads(checkout)
}

func errNoBeads(checkout string) error {
	return api.Invalid(api.CodeNoBeads, "%s has no beads", checkout).WithHint("run `bd init` there, or start a session without a bead")
}

// containsAny reports whether a folder has a file with one of the names. The name "." tests for the folder itself.
func containsAny(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

// followRedirect returns the folder that a .beads folder's redirect file names, or dir if it has no such file.
func followRedirect(dir string) string {
	text, _ := os.ReadFile(filepath.Join(dir, "redirect"))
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

// serverCacheTime is how long a result is cached when the database is on a server, where writes can't be detected.
const serverCacheTime = 10 * time.Second

// version returns a value that changes whenever the database is written to, without running bd.
// It can't use file times, because bd also touches its files when it reads.
func (db *Database) version() string {
	var metadata struct {
		Mode string `json:"dolt_mode"`
	}
	text, _ := os.ReadFile(filepath.Join(db.Dir, "metadata.json"))
	_ = json.Unmarshal(text, &metadata) // bd itself reports a broken file.

	var stores string
	embedded := filepath.Join(db.Dir, "embeddeddolt")
	entries, _ := os.ReadDir(embedded)
	for _, entry := range entries {
		// Dolt's journal, whose name is 32 v's, grows with each write. The manifest changes only when bd exits.
		store := filepath.Join(embedded, entry.Name(), ".dolt", "noms")
		manifest, _ := os.ReadFile(filepath.Join(store, "manifest"))
		stores += string(manifest)
		if journal, err := os.Stat(filepath.Join(store, strings.Repeat("v", 32))); err == nil {
			stores += fmt.Sprint(" ", journal.Size())
		}
	}
	if stores == "" || metadata.Mode != "" && metadata.Mode != "embedded" {
		stores = time.Now().Truncate(serverCacheTime).String()
	}
	return fmt.Sprint(db.writes.Load(), " ", stores)
}
