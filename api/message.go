package api

// MessageState is how far a message has come.
type MessageState string

// The states. A message is handed over at most once.
const (
	MessageQueued    MessageState = "queued"
	MessageDelivered MessageState = "delivered"
	MessageFailed    MessageState = "failed"
	MessageUncertain MessageState = "uncertain" // a crash fell between handing over and hearing back
)

// NotDeliveredBeforeEnd is the error of a message that was still waiting when its
// session ended. If the agent had yet to start, a resume sends the message again.
const NotDeliveredBeforeEnd = "the session ended first"

// The roles.
const (
	RoleUser      = "user"
	RoleAssistant = "assistant"
)

// Message is one piece of a session's conversation.
type Message struct {
	ID    string       `json:"id"`
	Role  string       `json:"role" enum:"user,assistant"`
	Text  string       `json:"text"`
	State MessageState `json:"state"`
	Error string       `json:"error,omitempty" doc:"Why it was not delivered."`
}

// NewMessage asks for a message to be sent.
type NewMessage struct {
	Text  string `json:"text"`
	Steer bool   `json:"steer,omitempty" doc:"Break into the turn, and don't wait for its end."`
}
