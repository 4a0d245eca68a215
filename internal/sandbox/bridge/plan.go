package bridge

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/andon/andon/internal/sandbox/engine"
	"github.com/andon/andon/internal/sandbox/filesync"
)

// Plan is all that it takes to make a run's sandbox, and to reach it again. It is on
// disk from before the box is made until it has gone, so no box is ever forgotten.
type Plan struct {
	Run     int             `json:"run"`
	Runtime string          `json:"runtime"`
	Config  json.RawMessage `json:"config"` // the config.Runtimes at the start of the run
	Box     engine.Box      `json:"box"`
	Files   filesync.Plan   `json:"files"`

	Desk string `json:"desk"` // the holder's socket for programs
	Core string `json:"core,omitempty"`
	Port int    `json:"port,omitempty"`
}

// Folder holds a Plan, and what else is kept of a box while it lasts.
type Folder string

// Fact is something that is known of a box, kept as an empty file.
type Fact string

// The facts.
const (
	Filled Fact = "filled" // it has had the files, so it may hold work
	Cut    Fact = "cut"    // its connection has dropped
	Left   Fact = "left"   // its run is over, and it waits to be emptied and removed
	Saved  Fact = "saved"  // it has been emptied
)

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// EngineDir is the box's Folder.
func (f Folder) EngineDir() string { return f.path("engine") }

// Is reports whether a fact holds.
func (f Folder) Is(fact Fact) bool {
	_, err := os.Lstat(f.path(string(fact)))
	return err == nil
}

// Note makes it hold.
func (f Folder) Note(fact Fact) error { return os.WriteFile(f.path(string(fact)), nil, 0o600) }

func (f Folder) forget(fact Fact) error { return os.RemoveAll(f.path(string(fact))) }

// Save makes the folder.
func (f Folder) Save(plan Plan) error {
	text, err := json.Marshal(plan)
	err = errors.Join(err, os.MkdirAll(f.EngineDir(), 0o700), os.MkdirAll(f.path("mirror"), 0o700))
	if err != nil {
		return err
	}
	return renameio.WriteFile(f.path("plan.json"), text, 0o600, renameio.WithTempDir(string(f)))
}

// Load gives fs.ErrNotExist if there is no box.
func (f Folder) Load() (plan Plan, err error) {
	text, err := os.ReadFile(f.path("plan.json"))
	if err == nil {
		err = json.Unmarshal(text, &plan)
	}
	return plan, err
}
