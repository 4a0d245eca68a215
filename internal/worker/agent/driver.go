package agent

import (
	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/agent/acp"
	"github.com/andon/andon/internal/worker/agent/desk"
	"github.com/andon/andon/internal/worker/agent/hooks"
	"github.com/andon/andon/internal/worker/agent/pi"
	"github.com/andon/andon/internal/worker/agent/tty"
)

// NewDriver makes the driver that a desk's brief calls for.
func NewDriver(d *desk.Controller) (desk.Driver, error) {
	switch {
	case d.Protocol == api.ProtocolPi:
		return pi.New(d)
	case d.Protocol == api.ProtocolACP:
		return acp.New(d)
	case d.Kind == "claude":
		return hooks.NewClaude(d), nil
	case d.Kind == "codex":
		return hooks.NewCodex(d), nil
	}
	return tty.New(d)
}
