package holder

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
)

// EndMark is what a holder prints when its program has ended. Once that has come
// out of the terminal, so has all before it. Terminals show nothing for it: it
// is CAN, which ends any half-sent sequence, and an unassigned OSC.
//
// It is also a filter that takes itself out of the output.
type EndMark struct {
	text []byte
	held []byte // may be the start of the mark
}

// NewEndMark makes the mark of the session with this folder.
func NewEndMark(folder Folder) *EndMark {
	return &EndMark{text: fmt.Appendf(nil, "\x18\x1b]7420;%.8x\x1b\\", sha256.Sum256([]byte(folder)))}
}

// Strip gives the next output without the mark, and whether the mark was in it.
func (m *EndMark) Strip(output []byte) (_ []byte, found bool) {
	if len(m.held) > 0 {
		output, m.held = append(m.held, output...), nil
	}
	if before, after, found := bytes.Cut(output, m.text); found {
		return slices.Concat(before, after), true
	}
	if at := bytes.LastIndexByte(output, m.text[0]); at >= 0 && bytes.HasPrefix(m.text, output[at:]) {
		output, m.held = output[:at], slices.Clone(output[at:])
	}
	return output, false
}
