package api

import (
	"bytes"
	"encoding/base64"
	"strings"
	"unicode/utf8"
)

// InputMode says how to interpret Input.Keys.
type InputMode string

// The input modes.
const (
	InputLiteral InputMode = "literal" // exact text
	InputKeys    InputMode = "keys"    // key names, split by spaces
	InputSignal  InputMode = "signal"  // a signal's name, for the foreground job
	InputPaste   InputMode = "paste"   // a paste; bracketed if the program has turned that mode on
)

// Input is something typed into a session's terminal.
type Input struct {
	Keys string    `json:"keys"`
	Mode InputMode `json:"mode,omitempty" doc:"By default, literal."`
}

// The subprotocols of a keyboard, which is a WebSocket for typing into a session. A web page can't set
// Authorization on a WebSocket, so it offers KeyboardProtocol, and also TokenProtocol followed by its token in hex.
const (
	KeyboardProtocol = "andon.keyboard"
	TokenProtocol    = "andon.token."
)

// Keystroke is one input that is sent over the keyboard WebSocket. It is sent as plain text, because
// parsing JSON would take a twentieth of the time from a key to its echo.
type Keystroke struct {
	Nonce string // the idempotency key
	Input
}

// String returns the message: the idempotency key, the mode and the keys, separated by single spaces.
func (k Keystroke) String() string { return k.Nonce + " " + string(k.Mode) + " " + k.Keys }

// ParseKeystroke parses a message, and reports whether it is well formed.
func ParseKeystroke(message string) (_ Keystroke, ok bool) {
	idempotencyKey, rest, _ := strings.Cut(message, " ")
	mode, keys, ok := strings.Cut(rest, " ")
	return Keystroke{idempotencyKey, Input{keys, InputMode(mode)}}, ok && idempotencyKey != "" && utf8.ValidString(message)
}

// KeystrokeAnswer is the reply to one Keystroke. Replies come in the order of the keystrokes.
type KeystrokeAnswer struct {
	Problem *Problem `json:"problem,omitempty"`
}

// Size is a terminal's size in cells.
type Size struct {
	Cols int `json:"cols" minimum:"1" maximum:"1000"`
	Rows int `json:"rows" minimum:"1" maximum:"1000"`
}

// Backscroll is how many lines of scrollback a Screen holds. The web page keeps the same number, so it
// loses no lines when it gets a new Screen.
const Backscroll = 10_000

// Frame is one piece of a terminal's stream.
type Frame interface {
	// FrameName is the frame's event name in SSE.
	FrameName() string
}

// TerminalPrefix is put before a frame's name when frames share a stream with the log's events.
const TerminalPrefix = "terminal."

// Screen is the full content of a terminal. To draw it, write Data to a freshly reset terminal of this size.
type Screen struct {
	Data []byte `json:"data"`
	Size
}

// Output is what the program wrote next.
type Output struct {
	Data []byte `json:"data"`
}

// Nearly every frame is an Output, so its JSON is encoded and decoded without reflection.
const outputStart, outputEnd = `{"data":"`, `"}`

// AppendJSON appends the same bytes that json.Marshal would return.
func (o Output) AppendJSON(to []byte) []byte {
	to = append(to, outputStart...)
	to = base64.StdEncoding.AppendEncode(to, o.Data)
	return append(to, outputEnd...)
}

// readOutput decodes JSON in exactly the form that AppendJSON writes. For any other form, ok is false.
func readOutput(text []byte) (_ Output, ok bool) {
	text, starts := bytes.CutPrefix(text, []byte(outputStart))
	text, ends := bytes.CutSuffix(text, []byte(outputEnd))
	data, err := base64.StdEncoding.AppendDecode([]byte{}, text)
	return Output{data}, starts && ends && err == nil
}

// StatusFrame carries the session's status.
type StatusFrame struct {
	Status Status `json:"status"`
}

// Exit is the last frame of the stream when the session has ended.
type Exit struct {
	Code *int `json:"code" doc:"Null if the program never ran, or was lost."`
}

// Disconnect is the last frame of a stream that the client should open again.
type Disconnect struct {
	Reason string `json:"reason"`
}

func (Screen) FrameName() string      { return "snapshot" }
func (Output) FrameName() string      { return "output" }
func (StatusFrame) FrameName() string { return "status" }
func (Size) FrameName() string        { return "size" }
func (Exit) FrameName() string        { return "exit" }
func (Disconnect) FrameName() string  { return "disconnect" }

// Frames returns one zero value of each type of frame.
func Frames() []Frame {
	return []Frame{Screen{}, Output{}, StatusFrame{}, Size{}, Exit{}, Disconnect{}}
}

// DecodeFrame decodes the JSON of the frame with this name.
// It returns nil for a name that this release does not know.
func DecodeFrame(name string, data []byte) (Frame, error) {
	if name == (Output{}).FrameName() {
		if output, ok := readOutput(data); ok {
			return output, nil
		}
	}
	for _, kind := range Frames() {
		if kind.FrameName() == name {
			return decodeLike(kind, data)
		}
	}
	return nil, nil
}

// RecordingFormat is a format in which a recording can be downloaded.
type RecordingFormat string

// The formats of a recording.
const (
	Asciicast RecordingFormat = "asciicast"
	RawBytes  RecordingFormat = "raw"
)

// TruncatedHeader is the HTTP header that is "true" if the start of a recording was dropped.
const TruncatedHeader = "Andon-Truncated"
