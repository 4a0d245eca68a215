package harness

import (
	"encoding/json"
	"fmt"

	"github.com/stretchr/testify/require"
)

var acpStandInBinary = newBinary("ANDON_ACP_STANDIN", "e2e/fakes/acpstandin")

// WithACPStandIn makes the stand-in ACP agent, with these flags, the config's agent "standin".
func WithACPStandIn(flags ...string) Option {
	return func(a *Andon) {
		command, err := json.Marshal(append([]string{acpStandInBinary.path(a.t)}, flags...))
		require.NoError(a.t, err)
		a.WriteFile(a.Config, fmt.Sprintf("[agents.standin]\nprotocol = \"acp\"\ncommand = %s\n", command))
	}
}
