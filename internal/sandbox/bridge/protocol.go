package bridge

import (
	"github.com/andon/andon/internal/sandbox/filesync"
	"github.com/andon/andon/internal/sandbox/guest"
)

// This file is the protocol between a bridge and its callers, which are holders and the worker.
//
// A caller connects to the bridge's Unix socket, and sends one request as a line of JSON. The bridge answers
// with one guest.Reply, except for WatchStatus and Guest.
//
// A bridge keeps running when andon is upgraded, so it can be older than its caller. Requests and fields may
// therefore be added, but never changed. A bridge answers a request that it does not know with an error.

// request is the first message on a connection to the bridge. One field is set, apart from ExtraFiles.
type request struct {
	// WatchStatus asks for the current status, and then for a new line whenever it changes.
	WatchStatus bool `json:"follow,omitempty"`
	// Guest forwards a call to the guest, and connects the caller to that call's stream.
	// If the connection to the sandbox is down, the call waits for it.
	Guest *guest.Call `json:"guest,omitempty"`
	// GuestNoWait forwards a call that has only a reply. It fails at once if the connection is down.
	GuestNoWait *guest.Call `json:"now,omitempty"`
	// Sync runs a file sync. ExtraFiles names ignored files to include in every sync from now on.
	Sync       *filesync.Depth `json:"sync,omitempty"`
	ExtraFiles []string        `json:"also,omitempty"`
	// StopReason is answered with an error if the sandbox has stopped or is being stopped.
	StopReason bool `json:"fate,omitempty"`
	// Finish closes the sandbox's terminal, and waits until all its output has been printed.
	Finish bool `json:"finish,omitempty"`
	// StopAndCopyOut cancels the start or ends the programs, and runs the last file sync.
	StopAndCopyOut bool `json:"empty,omitempty"`
}

// status is the state of a sandbox. It is the answer to WatchStatus.
type status struct {
	Step         string `json:"step,omitempty"` // what the start is waiting for
	Ready        bool   `json:"ready,omitempty"`
	Disconnected bool   `json:"cut,omitempty"`     // the connection is down
	Drops        int    `json:"drops,omitempty"`   // counts dropped connections, so that a caller can't miss a short outage
	Warning      string `json:"trouble,omitempty"` // a warning for the user
	Ended        string `json:"ended,omitempty"`   // why the sandbox has ended, if it has
}
