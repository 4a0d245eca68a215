package resumable

import (
	"errors"
	"time"

	"github.com/andon/andon/api"
)

// This file is the protocol of the resumable stream.
//
// Each connection starts with a handshake: the client sends a hello line, and the server sends an answer line.
// Each side says how many bytes of the stream it has received, and the other resends from there. A handshake line
// is preceded by a newline and carries a random token, because a serial port may still hold data from an
// earlier connection, which both sides skip.
//
// After the handshake, both sides send frames: a big-endian header, followed by data. Each header acknowledges
// what its sender has received. A frame without data is a ping or a plain acknowledgement.

// version must be raised with any change to this protocol or the guest's, because an image can have its own guest.
const version = 1

// The formats of the handshake lines.
const (
	// The version, the stream's id, a random token, and the number of bytes received.
	helloFormat = "andon-hello %d %s %s %d\n"
	// The version, the same token, whether the stream is new to the server, and the number of bytes received.
	answerFormat = "andon-answer %d %s %t %d\n"
)

// header comes before the data of each frame.
type header struct {
	Start    uint32 // always frameStart
	Length   uint32 // the length of the data that follows
	Received int64  // how many bytes of the stream the sender has received
}

const (
	// frameStart lets the reader of a serial port, where connections have no visible end, notice a new handshake.
	frameStart = 0xa7d0a7d0

	maxFrame   = 64 << 10  // the most data in one frame
	maxUnacked = 4 << 20   // writes wait while more than this is unacknowledged
	ackEvery   = 256 << 10 // an acknowledgement is sent after receiving this much, even if there is no data to send

	// An idle side pings, and a connection that is silent for silenceTimeout counts as dropped.
	pingEvery      = 10 * time.Second
	silenceTimeout = 35 * time.Second
)

const codeGuestVersion = "guest_version_mismatch"

// The errors that reconnecting can't fix.
var (
	ErrForgotten = errors.New("the sandbox has started again, and its programs have ended")
	ErrVersion   = api.Failure(codeGuestVersion, "the andon in the sandbox is of another release").
			WithHint("set guest in the runtime's config to a Linux build of the worker's release; or leave guest out, and put that build in the image")
)

var errGarbled = errors.New("the connection is garbled")
