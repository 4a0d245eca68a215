package api

import "encoding/json"

// Span is a range of bytes in a journal, the file on the worker's machine to which a run's events are first written.
type Span struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

// Report is a worker's message to the core about what happened in a run. Sending it twice is harmless.
type Report struct {
	RunRef
	// ID lets the core recognize a repeat. A report with Journal or Done needs no ID.
	ID     string    `json:"id,omitempty"`
	Task   *TaskRef  `json:"task,omitempty"` // the lease under which the events happened, if any
	Events []Payload `json:"events"`
	// Journal is set if the events were read from the journal. The core accepts each span once.
	Journal *Span    `json:"journal,omitempty"`
	Done    bool     `json:"done,omitempty"`    // the task is finished
	Problem *Problem `json:"problem,omitempty"` // why the task failed, if it did
}

// wireReport is a Report in JSON. It adds each event's type, which the payload alone does not show.
type wireReport[P any] struct {
	plainReport
	Events []typedPayload[P] `json:"events"`
}

// plainReport is Report without its JSON methods.
type plainReport Report

type typedPayload[P any] struct {
	Type    string `json:"type"`
	Payload P      `json:"payload"`
}

// MarshalJSON encodes each event together with its type.
func (r Report) MarshalJSON() ([]byte, error) {
	wire := wireReport[Payload]{plainReport: plainReport(r)}
	for _, event := range r.Events {
		wire.Events = append(wire.Events, typedPayload[Payload]{event.EventType(), event})
	}
	return json.Marshal(wire)
}

// UnmarshalJSON decodes each event into the Go type that it names.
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
