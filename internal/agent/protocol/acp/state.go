package acp

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/lib/jsonfile"
)

// savedState is what one run saves for the next.
type savedState struct {
	controller *agent.Controller

	// SessionID is empty until the first prompt, because before that, an agent has saved nothing that it could load.
	SessionID sdk.SessionId `json:"session"`
	// CountedUSD is how much of the agent's total cost for that session has been journaled.
	CountedUSD float64 `json:"counted_usd"`
	// AuthMethod is the id of the method with which the agent last logged in.
	AuthMethod string `json:"auth_method,omitempty"`
}

func (s *savedState) file() string { return filepath.Join(s.controller.StateDir, "acp.json") }

func (s *savedState) load() error {
	err := jsonfile.Read(s.file(), s)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	cause := cmp.Or(errors.Unwrap(err), err) // The outer error only repeats the path.
	return api.Failure(codeBadSavedState, "can't read %s: %w", s.file(), cause).WithHint("remove it to start a new conversation")
}

func (s *savedState) save() {
	if err := jsonfile.Write(s.file(), s); err != nil {
		s.controller.Warn("can't keep the conversation's id and cost for a resume: %v", err)
	}
}
