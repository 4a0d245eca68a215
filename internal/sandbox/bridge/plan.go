package bridge

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/andon/andon/internal/lib/jsonfile"
	"github.com/andon/andon/internal/sandbox/engine"
	"github.com/andon/andon/internal/sandbox/filesync"
)

// Plan holds everything that is needed to create a run's sandbox and to reach it again. It is on disk from before
// the sandbox is created until after it is removed, so that no sandbox is ever forgotten.
type Plan struct {
	Run     int             `json:"run"`
	Runtime string          `json:"runtime"`
	Config  json.RawMessage `json:"config"` // the config.Runtimes at the start of the run
	Sandbox engine.Sandbox  `json:"box"`
	Files   filesync.Plan   `json:"files"`

	Controller string `json:"desk"`           // the socket of the holder's controller
	Core       string `json:"core,omitempty"` // the core's loopback address, if programs inside may call it
	Port       int    `json:"port,omitempty"` // the session's port, which is forwarded into the sandbox
}

// Folder holds a sandbox's Plan, its flags, and the files of its engine and its file sync.
type Folder string

// Flag records that a sandbox has reached some state. It is stored as an empty file with the flag's name.
type Flag string

// The flags of a sandbox.
const (
	FilesCopiedIn Flag = "filled" // the files have been copied in, so the sandbox may hold work
	Disconnected  Flag = "cut"    // the connection has dropped
	RunEnded      Flag = "left"   // the run is over, and the sandbox has yet to be emptied and removed
	SafeToRemove  Flag = "saved"  // the work has been copied out or abandoned, so the sandbox can be removed
)

// The names of the plan and of the file sync's state in a Folder.
const (
	planFile     = "plan.json"
	syncStateDir = "mirror"
)

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// EngineDir returns the folder for the engine's own files.
func (f Folder) EngineDir() string { return f.path("engine") }

// Has reports whether a flag is set.
func (f Folder) Has(flag Flag) bool {
	_, err := os.Lstat(f.path(string(flag)))
	return err == nil
}

// Set sets a flag.
func (f Folder) Set(flag Flag) error { return os.WriteFile(f.path(string(flag)), nil, 0o600) }

func (f Folder) clear(flag Flag) error { return os.RemoveAll(f.path(string(flag))) }

// Save creates the folder and writes the plan.
func (f Folder) Save(plan Plan) error {
	if err := errors.Join(os.MkdirAll(f.EngineDir(), 0o700), os.MkdirAll(f.path(syncStateDir), 0o700)); err != nil {
		return err
	}
	return jsonfile.Write(f.path(planFile), plan)
}

// Load reads the plan. If there is no sandbox, the error wraps fs.ErrNotExist.
func (f Folder) Load() (Plan, error) {
	var plan Plan
	err := jsonfile.Read(f.path(planFile), &plan)
	return plan, err
}
