package api

import "encoding/json"

// DeskVariable is the environment variable that names the unix socket of a session's controller. ("Desk" is
// an older name for the controller.) The session's program uses the socket to report its status and to ask
// questions. The controller runs in the holder, the process that runs the session's programs, so it works
// while the core is down. A program can't use the socket to reach another session or to answer an escalation.
const DeskVariable = "ANDON_DESK"

// MaxDeskCall is the size limit of a DeskCall, in bytes. Escaping can make text six times as long in JSON.
const MaxDeskCall = 8 * MaxText

// DeskCall is a request from a session's program to the session's controller, sent as one line of JSON.
// Exactly one of Report, Ask and Hook is set. Closing the socket before the reply withdraws the call.
type DeskCall struct {
	Report  string          `json:"report,omitempty"` // working, prompting, idle or done
	Ask     string          `json:"ask,omitempty"`
	Options []string        `json:"options,omitempty"` // the answers that Ask offers
	Hook    json.RawMessage `json:"hook,omitempty"`    // the input that an agent passed to its hook
}

// ReportDone is the DeskCall.Report that says that the work is finished.
const ReportDone = "done"

// DeskReply is the controller's answer to a DeskCall, sent as one line of JSON.
type DeskReply struct {
	Problem *Problem        `json:"problem,omitempty"`
	Answer  Answer          `json:"answer,omitzero"`
	Hook    json.RawMessage `json:"hook,omitempty"` // what the hook should print
}
