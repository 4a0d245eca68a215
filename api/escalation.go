package api

import "time"

// EscalationKind says what sort of attention a session needs from a person. See Escalation.
type EscalationKind string

// The kinds of escalation. An approval or a question blocks the agent, and an alert does not.
const (
	Approval EscalationKind = "approval"
	Question EscalationKind = "question"
	Alert    EscalationKind = "alert"
)

// EscalationState says whether an escalation still needs an answer.
type EscalationState string

// The states of an escalation.
const (
	EscalationOpen      EscalationState = "open"
	EscalationAnswered  EscalationState = "answered"
	EscalationWithdrawn EscalationState = "withdrawn" // it no longer needs an answer
)

// Cause is why Andon itself raised an escalation.
type Cause string

// The causes of an escalation.
const (
	CauseFailed     Cause = "failed"
	CauseStalled    Cause = "stalled"
	CauseStuck      Cause = "stuck" // the agent is stuck at start-up
	CauseOverBudget Cause = "over_budget"
	CauseLanding    Cause = "landing"
	CauseBead       Cause = "bead"      // the bead could not be closed or released
	CauseDialog     Cause = "dialog"    // a terminal program seems to show a dialog
	CauseDiskFull   Cause = "disk_full" // a disk that the session depends on is full
)

// Request is the content of an escalation: what the person is asked, or is told about.
type Request struct {
	ID       string         `json:"id"`
	Kind     EscalationKind `json:"kind"`
	Title    string         `json:"title"`
	Detail   string         `json:"detail"`
	Options  []string       `json:"options" doc:"Answers that a question offers."`
	Multiple bool           `json:"multiple,omitempty" doc:"Several of the options may be chosen."`
	Cause    Cause          `json:"cause,omitempty"`
	ToolID   string         `json:"tool_id,omitempty" doc:"The tool call that an approval is for."`
	Subject  *Subject       `json:"subject,omitempty" doc:"What a rule for this approval would allow. Without a subject, no rule can be made."`
	Feedback string         `json:"feedback,omitempty" doc:"A message that approving this alert sends to the agent."`
	// InTerminal is for a dialog that Andon can see but can't safely operate.
	InTerminal bool `json:"in_terminal,omitempty" doc:"The escalation must be answered in the terminal. A response through the API only marks it as answered."`
}

// Subject is the tool call that an approval is about: the tool and its target. An approval
// rule must match the whole subject, so a rule for one command never covers a longer command.
type Subject struct {
	Tool   string `json:"tool" doc:"command, write, or the tool's own name."`
	Target string `json:"target" doc:"The command, the path, or the tool's whole input."`
}

// The values of Subject.Tool that are the same for all agents.
const (
	SubjectCommand = "command"
	SubjectWrite   = "write"
)

// Escalation is an approval, a question or an alert that waits, or has waited, for a human.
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

// Decision is the kind of an answer.
type Decision string

// The decisions. An approval takes Approve or Deny, and a question takes Reply or Deny.
// Any decision dismisses an alert.
const (
	Approve Decision = "approve"
	Deny    Decision = "deny"
	Reply   Decision = "answer"
)

// Answer closes an escalation.
type Answer struct {
	Decision Decision `json:"decision"`
	Text     string   `json:"text,omitempty" doc:"The answer to a question, or a note that the agent gets with an approval or a denial."`
}

// NoteID returns the id of the message that carries an approval's note to the agent.
func NoteID(escalationID string) string { return escalationID + "-note" }

// Response is a human's answer, and whether it should also apply next time.
type Response struct {
	Answer
	Always  RuleScope `json:"always,omitempty" doc:"With approve: allow the same again, without asking."`
	Choices []string  `json:"choices,omitempty" doc:"With answer: the options that are chosen. They are put before the text, separated by commas."`
}

// RuleScope says which sessions an approval rule applies to.
type RuleScope string

// The scopes of a rule.
const (
	SessionScope RuleScope = "session"
	RepoScope    RuleScope = "repo"
)

// Rule is an approval rule. It allows matching tool calls without asking a person.
type Rule struct {
	ID        string    `json:"id"`
	Scope     RuleScope `json:"scope"`
	SessionID string    `json:"session_id" doc:"The session in which the rule was made."`
	Repo      string    `json:"repo"`
	Subject   Subject   `json:"subject"`
}

// RuleList holds the approval rules that currently apply.
type RuleList struct {
	Rules []Rule `json:"rules"`
}

// Approvals says who answers a session's approvals.
type Approvals string

// The values of Approvals.
const (
	AskHuman    Approvals = "ask"
	AutoApprove Approvals = "auto"
)
