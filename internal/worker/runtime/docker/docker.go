// Package docker is an engine.
package docker

import (
	"errors"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/worker/runtime/box"
)

type engine struct{ box.Engine }

func (engine) Check() error { return errors.ErrUnsupported }

// New makes the engine. It does no I/O.
func New(config.Runtimes) box.Engine { return engine{} }
