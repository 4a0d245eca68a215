package catalog

import (
	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/pi"
	"github.com/andon/andon/internal/agent/protocol/acp"
	"github.com/andon/andon/internal/agent/protocol/hooks"
	"github.com/andon/andon/internal/agent/protocol/tty"
)

// NewDriver makes the driver that a desk's brief calls for.
func NewDriver(d *agent.Controller) (agent.Driver, error) {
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
