package holder

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
)

// EndMark is the byte sequence that a holder prints after its program has ended. When the end mark comes out of
// the terminal, all earlier output has come out too. Terminals show nothing for it: it is the control
// character CAN, which cancels any unfinished escape sequence, followed by an unassigned OSC sequence.
//
// Each reader of the output needs an EndMark of its own, because Strip keeps state between calls.
type EndMark struct {
	text     []byte
	withheld []byte // the end of the output so far, if it could be the start of the end mark
}

// NewEndMark returns the end mark of the session with this folder. The mark differs between
// sessions, so that one session can show another's terminal without ending its own recording.
func NewEndMark(folder Folder) *EndMark {
	return &EndMark{text: fmt.Appendf(nil, "\x18\x1b]7420;%.8x\x1b\\", sha256.Sum256([]byte(folder)))}
}

// Strip returns the next piece of output without the end mark, and reports whether it found the mark.
func (m *EndMark) Strip(output []byte) (_ []byte, found bool) {
	if len(m.withheld) > 0 {
		output = slices.Concat(m.withheld, output)
		m.withheld = nil
	}
	if before, after, found := bytes.Cut(output, m.text); found {
		return slices.Concat(before, after), true
	}
	if at := bytes.LastIndexByte(output, m.text[0]); at >= 0 && bytes.HasPrefix(m.text, output[at:]) {
		m.withheld = slices.Clone(output[at:])
		output = output[:at]
	}
	return output, false
}
