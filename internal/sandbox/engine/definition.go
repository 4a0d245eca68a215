package engine

import (
	"encoding/json"
	"fmt"

	"github.com/andon/andon/internal/config"
)

// Definition is all that the rest of Andon knows about one engine.
// Each engine's package declares one, and internal/serve/runtimes.go lists them.
type Definition struct {
	// Name is the runtime's name, in lower case, as in --runtime NAME and [runtimes.NAME].
	Name string
	// StoredName is the key of the engine's config in a sandbox's plan.json, so it must never change.
	// It is Name written as an exported Go identifier.
	StoredName string
	// NewConfig returns a pointer to an empty config.
	NewConfig func() Config
	// RunIfAsked is optional. It runs at the start of every andon process, and takes the process over if
	// the engine started it as a helper. Otherwise it must return at once.
	RunIfAsked func()
}

// Config is an engine's table in the config file: a struct with toml tags that embeds config.Sandbox.
type Config interface {
	config.RuntimeSettings
	// NewEngine returns an engine with these settings. It does no I/O.
	NewEngine() Engine
}

// Schema describes the engine's table to the config parser.
func (d *Definition) Schema() config.RuntimeSchema {
	return config.RuntimeSchema{
		Name:       d.Name,
		StoredName: d.StoredName,
		New:        func() config.RuntimeSettings { return d.NewConfig() },
	}
}

// ConfigIn returns the engine's own part of the settings, or the engine's defaults if that part is missing.
func (d *Definition) ConfigIn(settings config.Runtimes) Config {
	if own, ok := settings[d.StoredName].(Config); ok {
		return own
	}
	defaults := d.NewConfig()
	_ = defaults.Normalize() // An empty table is always valid.
	return defaults
}

// New returns the engine, set up with its own part of the settings. It does no I/O.
func (d *Definition) New(settings config.Runtimes) Engine { return d.ConfigIn(settings).NewEngine() }

// Restore is like New, for a config.Runtimes that was saved as JSON.
func (d *Definition) Restore(stored json.RawMessage) (Engine, error) {
	var tables map[string]json.RawMessage
	if err := json.Unmarshal(stored, &tables); err != nil {
		return nil, fmt.Errorf("read the stored settings: %w", err)
	}
	own := d.NewConfig()
	if err := json.Unmarshal(tables[d.StoredName], own); err != nil {
		return nil, fmt.Errorf("read the stored settings of %s: %w", d.Name, err)
	}
	return own.NewEngine(), nil
}
