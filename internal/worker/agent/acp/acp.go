package acp

import (
	"errors"

	"github.com/andon/andon/internal/worker/agent/desk"
)

// New makes the driver.
func New(*desk.Desk) (desk.Driver, error) { return nil, errors.ErrUnsupported }
