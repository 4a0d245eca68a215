package api

// EventTraits says how the core and the CLI treat an event. Each payload in events.go declares its own
// traits. Source and Effect must be set.
type EventTraits struct {
	Source    EventSource
	Effect    EventEffect
	Retention EventRetention
	// Search makes Text searchable, as this kind of hit. If it is empty, the event is not indexed.
	Search HitKind
	// Text is the event's main text, if it has one. The CLI shows it, unless it has its own wording for the event.
	Text string
}

// EventSource says who may add an event to the log. The core itself may add any event.
type EventSource int

// The sources.
const (
	FromCore    EventSource = iota + 1 // no worker may report it
	FromLiveRun                        // the session's worker may report it, during the session's current run
	FromWorker                         // the session's worker may report it, even after the run has ended
)

// EventEffect says what an event changes, apart from the log and the search index.
type EventEffect int

// The effects. ChangesSession and ChangesTables can be combined.
const (
	LogOnly        EventEffect = 1 << iota // nothing
	ChangesSession                         // the state of its session
	ChangesTables                          // another table that is derived from the log, such as the messages or the races
)

// EventRetention says what pruning a session does to an event.
type EventRetention int

// The kinds of retention.
const (
	PrunedLast EventRetention = iota // the default: it is deleted in the final commit
	// PrunedFirst is for the bulk of a history, which is deleted in small commits.
	// Nothing that outlives the session may be derived from such an event.
	PrunedFirst
	// NeverPruned is for approval rules, which can outlive their session, and for SessionRemoved, which
	// keeps the session's id from being used again.
	NeverPruned
)

// knownPayload is a payload that this release defines.
type knownPayload interface {
	Payload
	traits() EventTraits
}

// TraitsOf returns the traits of an event. They are zero for an UnknownPayload.
func TraitsOf(payload Payload) EventTraits {
	if known, ok := payload.(knownPayload); ok {
		return known.traits()
	}
	return EventTraits{}
}

// Payloads returns one zero value of each type of payload.
func Payloads() []Payload {
	all := make([]Payload, len(payloads))
	for i, payload := range payloads {
		all[i] = payload
	}
	return all
}
