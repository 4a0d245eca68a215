package agent

import (
	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/agent/acp"
	"github.com/andon/andon/internal/worker/agent/desk"
	"github.com/andon/andon/internal/worker/agent/pi"
	"github.com/andon/andon/internal/worker/agent/tty"
)

// NewDriver makes the driver that a desk's brief calls for.
func NewDriver(d *desk.Desk) (desk.Driver, error) {
	switch d.Protocol {
	case api.ProtocolPi:
		return pi.New(d)
	case api.ProtocolACP:
		return acp.New(d)
	default:
		return tty.New(d)
	}
}
