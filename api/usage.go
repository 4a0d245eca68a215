package api

// Spending returns the session's usage. It returns nil for a shell, a plain command or an agent that
// never started, if that session has reported no usage.
func (s Session) Spending() *Usage {
	neverStarted := s.EndReason == Failed && s.Turns == 0
	if s.Usage == (Usage{}) && (s.IsPlain() || neverStarted) {
		return nil
	}
	return &s.Usage
}

// UsageTotal adds up the usage of several sessions.
type UsageTotal struct {
	Usage    Usage `json:"usage"`
	Sessions int   `json:"sessions" doc:"How many sessions the total covers. Shells and plain commands are left out."`
	Unknown  int   `json:"unknown" doc:"How many of them reported no cost."`
}

// Plus returns the total with one more session's usage.
func (t UsageTotal) Plus(session Usage) UsageTotal {
	// A session that reported no cost is counted in Unknown. It does not mark the total as Partial.
	partial := t.Usage.Partial || session.Partial
	t.Usage = t.Usage.Plus(session)
	t.Usage.Partial = partial
	t.Sessions++
	if session.CostUSD == nil {
		t.Unknown++
	}
	return t
}

// UsageReport is the usage that the list of sessions does not show.
type UsageReport struct {
	Removed UsageTotal `json:"removed" doc:"The total usage of the sessions that have been removed."`
}
