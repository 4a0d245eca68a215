package holder

// This file defines the protocol between a worker and a holder. client.go sends the requests, and server.go
// handles them. The holder's second socket, for the session's own programs, is described at api.DeskCall.
//
// The worker opens one connection for each request, and sends the request as one line of JSON. The holder
// answers with one response, except where the request's comment says that it streams.
//
// A holder keeps running when andon is upgraded, so it can be older than its worker, and it would silently
// ignore a JSON field that it does not know. The protocol therefore has a level. The worker refuses
// to send a request that needs a higher level than the holder has.
//
// To change the protocol:
//  1. Only add fields. Never rename one, remove one or change what it means.
//  2. Raise protocolLevel, and add a line to its comment.
//  3. Return the new level from requiredLevel for the requests that use the addition. This also applies
//     to a new field or constant of a type that a request carries, such as api.Instruction.
//  4. List the new fields in protocol_test.go, which fails until you do.

import (
	"math"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/runtime"
)

// protocolLevel is the level of the holders that this binary starts.
//
//   - 0: any holder that reports no level. It handles watch, deltas, stop, signal, await_raw, instruct and typed.
//   - 1: reports its level, and handles interrupt and unsaved_from.
const protocolLevel = 1

// unknownLevel is required by a request that requiredLevel does not list. No holder has it.
const unknownLevel = math.MaxInt

// maxRequestSize is the most bytes in a request, on either socket.
const maxRequestSize = api.MaxDeskCall

// request is what a worker sends. Exactly one field is set.
type request struct {
	// Watch streams a statusMessage at once, and another whenever the state changes.
	Watch bool `json:"watch,omitempty"`
	// Deltas streams each api.Delta of the text that the agent is writing.
	Deltas bool `json:"deltas,omitempty"`
	// Stop ends the run. The response does not wait for the end.
	Stop bool `json:"stop,omitempty"`
	// Signal is the name of a signal to send to the terminal's foreground job.
	Signal string `json:"signal,omitempty"`
	// AwaitRaw waits a few seconds at most for the terminal to be in raw mode. It sets response.Raw.
	AwaitRaw bool `json:"await_raw,omitempty"`
	// Instruct passes an instruction to the agent's controller.
	Instruct *api.Instruction `json:"instruct,omitempty"`
	// Typed tells the agent's driver about input that a human is about to type.
	Typed *api.Input `json:"typed,omitempty"`
	// Interrupt cancels the agent's turn without a task, and so without an instruction id.
	// The response waits until the turn has ended.
	Interrupt bool `json:"interrupt,omitempty"`
	// UnsavedFrom is an offset in the journal. It sets response.Unsaved.
	UnsavedFrom *int64 `json:"unsaved_from,omitempty"`
}

// requiredLevel returns the lowest level at which a holder understands all of the request.
// Higher levels come first, so that a request with an old and a new field gets the higher one.
func (r request) requiredLevel() int {
	switch {
	case r.Interrupt, r.UnsavedFrom != nil:
		return 1
	case r.Watch, r.Deltas, r.Stop, r.Signal != "", r.AwaitRaw, r.Instruct != nil, r.Typed != nil:
		return 0
	}
	return unknownLevel
}

// response answers a request that does not stream.
type response struct {
	// Error is the cause of a failure, followed by a hint on a line of its own if there is one.
	Error string `json:"error,omitempty"`
	// Raw reports whether the terminal is in raw mode, in which a program gets each key at once and not line by line.
	Raw bool `json:"raw,omitempty"`
	// Unsaved holds the journal's lines, from the requested offset on, that are waiting for disk space.
	Unsaved []byte `json:"unsaved,omitempty"`
}

// statusMessage is one line of the stream that answers Watch.
type statusMessage struct {
	runtime.State
	// Level is the holder's protocolLevel.
	Level int `json:"level,omitempty"`
}

// errTooOld returns the error for a request that the running holder does not understand.
func errTooOld() error {
	return api.Conflict(api.CodeHolderRefused, "this session was started by an older andon, which can't do that").
		WithHint("stop it and resume it")
}
