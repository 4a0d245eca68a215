package api

import "encoding/json"

// Span is a stretch of a run's journal, in bytes.
type Span struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

// Report tells the core what happened in a run. Sending it twice is harmless.
type Report struct {
	RunRef
	// ID is the same in each resend. A journal's stretch and a task's end need none.
	ID     string    `json:"id,omitempty"`
	Task   *TaskRef  `json:"task,omitempty"` // the lease that it happened under, if any
	Events []Payload `json:"events"`
	// Journal is where the events came from, if from there. The core takes each stretch once.
	Journal *Span    `json:"journal,omitempty"`
	Done    bool     `json:"done,omitempty"`    // the task is finished
	Problem *Problem `json:"problem,omitempty"` // and this is why it failed
}

// wireReport gives each event its type, which JSON would lose.
type wireReport[P any] struct {
	plainReport
	Events []typed[P] `json:"events"`
}

type plainReport Report

type typed[P any] struct {
	Type    string `json:"type"`
	Payload P      `json:"payload"`
}

// MarshalJSON writes each event with its type.
func (r Report) MarshalJSON() ([]byte, error) {
	wire := wireReport[Payload]{plainReport: plainReport(r)}
	for _, event := range r.Events {
		wire.Events = append(wire.Events, typed[Payload]{event.EventType(), event})
	}
	return json.Marshal(wire)
}

// UnmarshalJSON gives each event the Go type that it names.
func (r *Report) UnmarshalJSON(data []byte) error {
	var wire wireReport[json.RawMessage]
	if err := json.Unmarshal(data, &wire); err != nil {
		return err
	}
	*r = Report(wire.plainReport)
	for _, event := range wire.Events {
		payload, err := DecodePayload(event.Type, event.Payload)
		if err != nil {
			return err
		}
		r.Events = append(r.Events, payload)
	}
	return nil
}
