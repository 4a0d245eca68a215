package session

import "github.com/andon/andon/api"

// Needs lists what a worker must have to take the session.
func (s Session) Needs() []string { return []string{api.RuntimeCapability(s.Runtime)} }
