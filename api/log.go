package api

import (
	"encoding/json"
	"fmt"
	"reflect"
	"time"
)

// SchemaVersion is the version of the payloads that this release writes.
const SchemaVersion = 1

// Event is one entry of the append-only log.
type Event struct {
	ID            string    `json:"id"`
	Seq           int64     `json:"seq" doc:"The event's position in the log. It only increases."`
	Cursor        string    `json:"cursor" doc:"An opaque cursor, to continue reading after this event."`
	SessionID     string    `json:"session_id"`
	Tenant        string    `json:"tenant"`
	Actor         string    `json:"actor"`
	Time          time.Time `json:"time"`
	Type          string    `json:"type"`
	Payload       Payload   `json:"payload"`
	SchemaVersion int       `json:"schema_version"`
}

// Payload is the part of an event that depends on its type.
type Payload interface {
	EventType() string
}

// EventQuery selects a page of events.
type EventQuery struct {
	SessionID string   // empty for every session
	Cursor    string   // if empty, reading begins at the oldest event, or with Reverse at the newest
	Limit     int      // zero for MaxPage
	Types     []string // full types, or their first word, such as "session"
	Text      string   // found in any text of the payload, in any letter case
	Reverse   bool     // newest first
}

// EventPage is a page of events.
type EventPage struct {
	Events []Event `json:"events"`
	Cursor string  `json:"cursor" doc:"A cursor, to continue reading after this page."`
	More   bool    `json:"more"`
}

// UnknownPayload is the payload of an event type from a later release. It keeps the JSON unchanged.
type UnknownPayload struct {
	Type string
	json.RawMessage
}

func (p UnknownPayload) EventType() string { return p.Type }

// DecodePayload decodes the JSON of a payload into the Go type that eventType names.
func DecodePayload(eventType string, data []byte) (Payload, error) {
	for _, kind := range payloads {
		if kind.EventType() == eventType {
			return decodeLike(kind, data)
		}
	}
	return UnknownPayload{eventType, data}, nil
}

// UnmarshalJSON decodes an event, with the payload in the Go type that the event's type names.
func (e *Event) UnmarshalJSON(data []byte) (err error) {
	type plain Event
	wire := struct {
		*plain
		Payload json.RawMessage `json:"payload"`
	}{plain: (*plain)(e)}
	if err := json.Unmarshal(data, &wire); err != nil {
		return err
	}
	e.Payload, err = DecodePayload(e.Type, wire.Payload)
	return err
}

// decodeLike decodes JSON into a new value of the same concrete type as kind.
func decodeLike[T any](kind T, data []byte) (T, error) {
	value := reflect.New(reflect.TypeOf(kind))
	if err := json.Unmarshal(data, value.Interface()); err != nil {
		return kind, fmt.Errorf("decode %T: %w", kind, err)
	}
	decoded, _ := reflect.TypeAssert[T](value.Elem())
	return decoded, nil
}
