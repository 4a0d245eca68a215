package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
)

type issue struct {
	ID           string     `json:"id"`
	Title        string     `json:"title"`
	Description  string     `json:"description,omitempty"`
	Design       string     `json:"design,omitempty"`
	Acceptance   string     `json:"acceptance_criteria,omitempty"`
	Notes        string     `json:"notes,omitempty"`
	Status       string     `json:"status"`
	Priority     int        `json:"priority"`
	Type         string     `json:"issue_type"`
	Assignee     string     `json:"assignee,omitempty"`
	CreatedAt    time.Time  `json:"created_at"`
	CreatedBy    string     `json:"created_by,omitempty"`
	UpdatedAt    time.Time  `json:"updated_at"`
	HeartbeatAt  time.Time  `json:"heartbeat_at,omitzero"`
	DeferUntil   time.Time  `json:"defer_until,omitzero"`
	CloseReason  string     `json:"close_reason,omitempty"`
	Labels       []string   `json:"labels,omitempty"`
	Dependencies []edge     `json:"dependencies,omitempty"`
	Comments     []*comment `json:"comments,omitempty"`
}

type edge struct {
	From string `json:"issue_id"`
	To   string `json:"depends_on_id"`
	Type string `json:"type"`
}

type comment struct {
	Author    string    `json:"author"`
	Text      string    `json:"text"`
	CreatedAt time.Time `json:"created_at"`
}

type event struct {
	Type      string    `json:"event_type"`
	Actor     string    `json:"actor"`
	NewValue  string    `json:"new_value"`
	CreatedAt time.Time `json:"created_at"`
}

type database struct {
	Prefix string             `json:"prefix"`
	Issues []*issue           `json:"issues"`
	Events map[string][]event `json:"events"` // newest first

	dir  string
	byID map[string]*issue
}

// storage is the database's folder. It copies the one part of Dolt's layout that Andon reads: a manifest that changes with each write.
const storage = "embeddeddolt/standin/.dolt/noms"

func git(args ...string) (string, error) {
	out, err := exec.Command("git", args...).Output()
	return strings.TrimSpace(string(out)), err
}

func initialize(prefix string) error {
	db := &database{Prefix: prefix, Events: map[string][]event{}, dir: ".beads"}
	err := errors.Join(
		os.MkdirAll(filepath.Join(db.dir, storage), 0o700),
		os.WriteFile(".beads/metadata.json", []byte(`{"backend": "dolt", "dolt_mode": "embedded"}`+"\n"), 0o600),
		os.WriteFile(".beads/.gitignore", []byte("embeddeddolt/\n"), 0o600),
		db.save(),
	)
	if err != nil {
		return err
	}
	if *stealth {
		return errors.Join(os.MkdirAll(".git/info", 0o700), os.WriteFile(".git/info/exclude", []byte(".beads/\n"), 0o600))
	}
	_, err = git("add", ".beads")
	if err == nil {
		_, err = git("commit", "--message", "bd init: initialize beads issue tracking", "--", ".beads")
	}
	return err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// open loads the database and locks it until the process ends.
func open() (*database, error) {
	db := &database{dir: os.Getenv("BEADS_DIR"), byID: map[string]*issue{}}
	if db.dir == "" {
		db.dir = ".beads"
		if !exists(filepath.Join(db.dir, storage)) {
			common, _ := git("rev-parse", "--path-format=absolute", "--git-common-dir")
			db.dir = filepath.Join(filepath.Dir(common), ".beads")
		}
	}
	own := func(name string) string { return filepath.Join(db.dir, "embeddeddolt", name) }
	calls, err := syscall.Open(own("calls"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, errors.New("no beads database found")
	}
	if _, err := syscall.Write(calls, []byte(strings.ReplaceAll(strings.Join(os.Args[1:], " "), "\n", " ")+"\n")); err != nil {
		return nil, err
	}
	for exists(own("slow")) {
		time.Sleep(20 * time.Millisecond)
	}
	if exists(own("locked")) {
		return nil, errors.New("the database is locked by another dolt process")
	}
	if err := syscall.Flock(calls, syscall.LOCK_EX); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(db.dir, storage, "beads.json"))
	if err == nil {
		err = json.Unmarshal(data, db)
	}
	for _, bead := range db.Issues {
		db.byID[bead.ID] = bead
	}
	return db, err
}

func (db *database) save() error {
	data, err := json.Marshal(db)
	if err == nil {
		err = renameio.WriteFile(filepath.Join(db.dir, storage, "beads.json"), data, 0o600)
	}
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(db.dir, storage, "manifest"), fmt.Appendf(nil, "%x", sha256.Sum256(data)), 0o600)
}

func (db *database) find(id string) (*issue, error) {
	if bead := db.byID[id]; bead != nil {
		return bead, nil
	}
	return nil, fmt.Errorf("Issue %s not found", id) //nolint:staticcheck // These are the real bd's words.
}

func (db *database) add(bead *issue) error {
	if db.byID[bead.ID] != nil {
		return fmt.Errorf("issue %s already exists", bead.ID)
	}
	bead.CreatedAt = now
	db.Issues = append(db.Issues, bead)
	db.byID[bead.ID] = bead
	db.recordEvent(bead, "created", "")
	return nil
}

func (db *database) recordEvent(bead *issue, what, value string) {
	bead.UpdatedAt = now
	db.Events[bead.ID] = slices.Insert(db.Events[bead.ID], 0, event{what, *actor, value, now})
}

// blockers returns the ids of the open beads that block a bead. A parent that is blocked also counts.
func (db *database) blockers(bead *issue) (ids []string) {
	for _, edge := range bead.Dependencies {
		other := db.byID[edge.To]
		if other != nil && (edge.Type == "blocks" && other.Status != "closed" || edge.Type == "parent-child" && len(db.blockers(other)) > 0) {
			ids = append(ids, other.ID)
		}
	}
	return ids
}
