package api

import "encoding/json"

// DeskVariable is the environment variable that names the unix socket of a session's
// controller. The session's program uses it to report its status and to ask questions.
// The controller runs in the session's own holder, so it works while the core is down.
// Through it, a program can't reach another session or answer an escalation.
const DeskVariable = "ANDON_DESK"

// MaxDeskCall is the size limit of a DeskCall, in bytes. Escaping can make text six times as long in JSON.
const MaxDeskCall = 8 * MaxText

// DeskCall is the line of JSON that a program sends to the controller. It has one of
// Report, Ask and Hook. Closing the socket before the reply withdraws the call.
type DeskCall struct {
	Report  string          `json:"report,omitempty"` // working, prompting, idle or done
	Ask     string          `json:"ask,omitempty"`
	Options []string        `json:"options,omitempty"` // with Ask
	Hook    json.RawMessage `json:"hook,omitempty"`    // the input that an agent passed to its hook
}

// ReportDone is the DeskCall.Report that says that the work is finished.
const ReportDone = "done"

// DeskReply is the line of JSON with which the controller answers.
type DeskReply struct {
	Problem *Problem        `json:"problem,omitempty"`
	Answer  Answer          `json:"answer,omitzero"`
	Hook    json.RawMessage `json:"hook,omitempty"` // what the hook should print
}
