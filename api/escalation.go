package api

import "time"

// EscalationKind is what an escalation wants of a human.
type EscalationKind string

// The kinds. An approval or a question holds the agent up; an alert does not.
const (
	Approval EscalationKind = "approval"
	Question EscalationKind = "question"
	Alert    EscalationKind = "alert"
)

// EscalationState is how far an escalation has come.
type EscalationState string

// The states.
const (
	EscalationOpen      EscalationState = "open"
	EscalationAnswered  EscalationState = "answered"
	EscalationWithdrawn EscalationState = "withdrawn" // it no longer needs an answer
)

// Cause is why Andon itself raised an escalation.
type Cause string

// The causes.
const (
	CauseFailed     Cause = "failed"
	CauseStalled    Cause = "stalled"
	CauseStuck      Cause = "stuck" // at start-up
	CauseOverBudget Cause = "over_budget"
	CauseLanding    Cause = "landing"
	CauseBead       Cause = "bead"   // it could not be closed or released
	CauseDialog     Cause = "dialog" // a terminal program seems to show one
)

// Request is what an escalation asks.
type Request struct {
	ID       string         `json:"id"`
	Kind     EscalationKind `json:"kind"`
	Title    string         `json:"title"`
	Detail   string         `json:"detail"`
	Options  []string       `json:"options" doc:"Answers that a question offers."`
	Multiple bool           `json:"multiple,omitempty" doc:"Several of the options may be chosen."`
	Cause    Cause          `json:"cause,omitempty"`
	ToolID   string         `json:"tool_id,omitempty" doc:"The tool call that an approval is for."`
	Subject  *Subject       `json:"subject,omitempty" doc:"What a rule would allow. Without one, no rule can be made."`
	Feedback string         `json:"feedback,omitempty" doc:"A message that approving this alert sends to the agent."`
	// InTerminal is for a dialog that we can see and can't safely work.
	InTerminal bool `json:"in_terminal,omitempty" doc:"It is answered in the terminal. A response here only says that it has been."`
}

// Subject is exactly what an approval allows. A rule matches all of it or
// nothing, so a rule for one command never covers a longer one.
type Subject struct {
	Tool   string `json:"tool" doc:"command, write, or the tool's own name."`
	Target string `json:"target" doc:"The command, the path, or the tool's whole input."`
}

// The tools of a Subject that all agents share.
const (
	SubjectCommand = "command"
	SubjectWrite   = "write"
)

// Escalation is something that waits, or waited, for a human.
type Escalation struct {
	Request
	SessionID  string          `json:"session_id"`
	CreatedAt  time.Time       `json:"created_at"`
	State      EscalationState `json:"state"`
	Answer     *Answer         `json:"answer,omitempty"`
	AnsweredBy string          `json:"answered_by,omitempty"`
}

// EscalationPage is a page of escalations, oldest first.
type EscalationPage struct {
	Escalations []Escalation `json:"escalations"`
	Cursor      string       `json:"cursor"`
	More        bool         `json:"more"`
}

// Decision is the gist of an answer.
type Decision string

// The decisions. An approval takes the first two; a question is answered or
// denied; any of them dismisses an alert.
const (
	Approve Decision = "approve"
	Deny    Decision = "deny"
	Reply   Decision = "answer"
)

// Answer settles an escalation.
type Answer struct {
	Decision Decision `json:"decision"`
	Text     string   `json:"text,omitempty" doc:"The answer to a question, or a note that the agent gets with an approval or a denial."`
}

// NoteID is the id of the message that carries an approval's note to the agent.
func NoteID(escalationID string) string { return escalationID + "-note" }

// Response is a human's answer, and whether it should stand for next time.
type Response struct {
	Answer
	Always  RuleScope `json:"always,omitempty" doc:"With approve: allow the same again, without asking."`
	Choices []string  `json:"choices,omitempty" doc:"With answer: the options that are chosen. They are put before the text, separated by commas."`
}

// RuleScope is how far a rule reaches.
type RuleScope string

// The scopes.
const (
	SessionScope RuleScope = "session"
	RepoScope    RuleScope = "repo"
)

// Rule allows one thing without asking.
type Rule struct {
	ID        string    `json:"id"`
	Scope     RuleScope `json:"scope"`
	SessionID string    `json:"session_id" doc:"Where it was made."`
	Repo      string    `json:"repo"`
	Subject   Subject   `json:"subject"`
}

// RuleList holds the rules in force.
type RuleList struct {
	Rules []Rule `json:"rules"`
}

// Approvals says who answers a session's approvals.
type Approvals string

// The choices.
const (
	AskHuman    Approvals = "ask"
	AutoApprove Approvals = "auto"
)

// EscalationOpened asks for a human.
type EscalationOpened struct {
	Request
}

// EscalationClosed settles an escalation.
type EscalationClosed struct {
	ID     string          `json:"id"`
	State  EscalationState `json:"state"`
	Answer *Answer         `json:"answer,omitempty"`
}

// ToolAllowed takes the place of an approval that no human had to see.
type ToolAllowed struct {
	Request
	RuleID string `json:"rule_id,omitempty" doc:"Empty if the session approves everything."`
}

// RuleAdded puts a rule in force.
type RuleAdded struct {
	Rule
}

// RuleRemoved ends a rule.
type RuleRemoved struct {
	ID string `json:"id"`
}

func (EscalationOpened) EventType() string { return "escalation.opened" }
func (EscalationClosed) EventType() string { return "escalation.closed" }
func (ToolAllowed) EventType() string      { return "tool.allowed" }
func (RuleAdded) EventType() string        { return "rule.added" }
func (RuleRemoved) EventType() string      { return "rule.removed" }
