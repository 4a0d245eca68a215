package api

// MessageState is the delivery state of a message.
type MessageState string

// The states of a message. A message is handed to the agent at most once.
const (
	MessageQueued    MessageState = "queued"
	MessageDelivered MessageState = "delivered"
	MessageFailed    MessageState = "failed"
	MessageUncertain MessageState = "uncertain" // it was handed over, but its arrival was never confirmed
)

// NotDeliveredBeforeEnd is the error of a message that was still waiting when its
// session ended. If the agent had not started yet, a resume sends the message again.
const NotDeliveredBeforeEnd = "the session ended first"

// The values of Message.Role.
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
	Error string       `json:"error,omitempty" doc:"Why the message was not delivered."`
}

// NewMessage asks for a message to be sent.
type NewMessage struct {
	Text  string `json:"text"`
	Steer bool   `json:"steer,omitempty" doc:"Deliver the message during the current turn, without waiting for the turn to end."`
}
