package api

import "encoding/json"

// DeskVariable names, in a session's environment, the unix socket on which its
// program can report and ask. That is the session's own holder, so it answers
// while the core is down, and it can't reach another session or answer anything.
const DeskVariable = "ANDON_DESK"

// MaxDeskCall is the most bytes in a DeskCall. JSON can take six for one.
const MaxDeskCall = 8 * MaxText

// DeskCall is the line of JSON that a program sends there. One field is set.
// Hanging up before the reply withdraws the call.
type DeskCall struct {
	Report  string          `json:"report,omitempty"` // working, prompting, idle or done
	Ask     string          `json:"ask,omitempty"`
	Options []string        `json:"options,omitempty"` // with Ask
	Hook    json.RawMessage `json:"hook,omitempty"`    // what an agent gave its hook
}

// ReportDone is the report that the work is finished.
const ReportDone = "done"

// DeskReply is the line that comes back.
type DeskReply struct {
	Problem *Problem        `json:"problem,omitempty"`
	Answer  Answer          `json:"answer,omitzero"`
	Hook    json.RawMessage `json:"hook,omitempty"` // what the hook should print
}
