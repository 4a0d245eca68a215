package api

import (
	"bytes"
	"encoding/base64"
	"strings"
	"unicode/utf8"
)

// InputMode says how to read an Input's keys.
type InputMode string

// The modes.
const (
	InputLiteral InputMode = "literal" // exact text
	InputKeys    InputMode = "keys"    // key names, split by spaces
	InputSignal  InputMode = "signal"  // a signal's name, for the foreground job
	InputPaste   InputMode = "paste"   // bracketed if the program asked for that
)

// Input is something typed into a session's terminal.
type Input struct {
	Keys string    `json:"keys"`
	Mode InputMode `json:"mode,omitempty" doc:"By default, literal."`
}

// A keyboard is a WebSocket. A page can't set Authorization on one, so it offers
// KeyboardProtocol and, as a second subprotocol, TokenProtocol and its token in hex.
const (
	KeyboardProtocol = "andon.keyboard"
	TokenProtocol    = "andon.token."
)

// Keystroke is a message to a keyboard. It is plain text, since reading JSON would be a twentieth of the echo.
type Keystroke struct {
	Nonce string
	Input
}

// String gives the message: the nonce, the mode and the keys, with a space after each of the first two.
func (k Keystroke) String() string { return k.Nonce + " " + string(k.Mode) + " " + k.Keys }

// ParseKeystroke reads a message, and reports whether it is well formed.
func ParseKeystroke(message string) (_ Keystroke, ok bool) {
	nonce, rest, _ := strings.Cut(message, " ")
	mode, keys, ok := strings.Cut(rest, " ")
	return Keystroke{nonce, Input{keys, InputMode(mode)}}, ok && nonce != "" && utf8.ValidString(message)
}

// KeystrokeAnswer comes for each Keystroke, in their order.
type KeystrokeAnswer struct {
	Problem *Problem `json:"problem,omitempty"`
}

// Size is a terminal's size in cells.
type Size struct {
	Cols int `json:"cols" minimum:"1" maximum:"1000"`
	Rows int `json:"rows" minimum:"1" maximum:"1000"`
}

// Backscroll is how many lines above the screen a Screen holds. The workspace
// keeps as many, so a new Screen takes none away from it.
const Backscroll = 10_000

// Frame is one piece of a terminal's stream.
type Frame interface {
	// FrameName is the frame's event name in SSE.
	FrameName() string
}

// TerminalPrefix starts a frame's name when it shares a connection with the log.
const TerminalPrefix = "terminal."

// Screen draws a whole terminal: write Data to a freshly reset one of this size.
type Screen struct {
	Data []byte `json:"data"`
	Size
}

// Output is what the program wrote next.
type Output struct {
	Data []byte `json:"data"`
}

// Nearly every frame is an Output, so its JSON is made and read without reflection.
const outputStart, outputEnd = `{"data":"`, `"}`

// AppendJSON adds what json.Marshal would give.
func (o Output) AppendJSON(to []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(to, outputStart...), o.Data), outputEnd...)
}

// readOutput takes only what AppendJSON makes.
func readOutput(text []byte) (_ Output, ok bool) {
	text, starts := bytes.CutPrefix(text, []byte(outputStart))
	text, ends := bytes.CutSuffix(text, []byte(outputEnd))
	data, err := base64.StdEncoding.AppendDecode([]byte{}, text)
	return Output{data}, starts && ends && err == nil
}

// StatusFrame gives the session's status.
type StatusFrame struct {
	Status Status `json:"status"`
}

// Exit ends a stream for good.
type Exit struct {
	Code *int `json:"code" doc:"Null if the program never ran, or was lost."`
}

// Disconnect ends a stream that is worth opening again.
type Disconnect struct {
	Reason string `json:"reason"`
}

func (Screen) FrameName() string      { return "snapshot" }
func (Output) FrameName() string      { return "output" }
func (StatusFrame) FrameName() string { return "status" }
func (Size) FrameName() string        { return "size" }
func (Exit) FrameName() string        { return "exit" }
func (Disconnect) FrameName() string  { return "disconnect" }

// Frames has one value of each kind of frame.
func Frames() []Frame {
	return []Frame{Screen{}, Output{}, StatusFrame{}, Size{}, Exit{}, Disconnect{}}
}

// DecodeFrame reads the JSON of the frame with this name. It gives nil for a
// name that this version does not know.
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

// RecordingFormat is a way to write out a recording.
type RecordingFormat string

// The formats.
const (
	Asciicast RecordingFormat = "asciicast"
	RawBytes  RecordingFormat = "raw"
)

// TruncatedHeader is "true" on a recording whose start was dropped.
const TruncatedHeader = "Andon-Truncated"
