package screen

import "unicode/utf8"

// phase is what the parser is in the middle of.
type phase int

const (
	inText phase = iota
	inRune
	inEscape
	inCSI
	inString // inside a title, an image or a similar string, which is not kept
)

// ASCII control characters.
const (
	bel      = 0x07
	shiftOut = 0x0e
	shiftIn  = 0x0f
	can      = 0x18
	sub      = 0x1a
	esc      = 0x1b
	del      = 0x7f
)

const (
	// maxSequence is how many bytes of an escape sequence are kept.
	maxSequence = 256
	// maxParam keeps a parameter from overflowing.
	maxParam = 1 << 16
)

// parser splits output into text and escape sequences. A sequence may span several calls of Feed.
type parser struct {
	phase   phase
	pending []byte // the unfinished character or sequence
	params  []param
}

// Feed updates the screen with the next piece of output.
func (s *Screen) Feed(output []byte) {
	for len(output) > 0 {
		n := 0
		if s.phase == inText && !s.drawsLines() {
			for n < len(output) && output[n] >= ' ' && output[n] < del {
				n++
			}
		}
		if n > 0 {
			s.printASCII(output[:n])
		} else {
			s.feedByte(output[0])
		}
		output = output[max(n, 1):]
	}
}

// begin enters a phase, with these bytes as its start.
func (p *parser) begin(next phase, first ...byte) {
	p.phase = next
	p.pending = append(p.pending[:0], first...)
}

func (s *Screen) feedByte(b byte) {
	if s.phase == inRune && utf8.RuneStart(b) {
		s.begin(inText)
	}
	switch {
	case b == esc:
		s.begin(inEscape, b)
	case b == can || b == sub || b == bel && s.phase == inString:
		s.begin(inText)
	case b == del || s.phase == inString:
	case b < ' ':
		s.control(b)
	case s.phase == inText && b < utf8.RuneSelf:
		s.print(rune(b))
	case s.phase == inText || s.phase == inRune:
		s.feedRuneByte(b)
	default:
		s.feedSequenceByte(b)
	}
}

func (s *Screen) feedRuneByte(b byte) {
	s.phase = inRune
	s.pending = append(s.pending, b)
	if !utf8.FullRune(s.pending) {
		return
	}
	// Invalid UTF-8 and the C1 control characters show nothing.
	if r, length := utf8.DecodeRune(s.pending); length > 1 && r >= 0xa0 {
		s.print(r)
	}
	s.begin(inText)
}

func (s *Screen) feedSequenceByte(b byte) {
	afterEsc := len(s.pending) == 1
	switch {
	case b >= utf8.RuneSelf:
	case afterEsc && b == '[':
		s.begin(inCSI, esc, b)
	case afterEsc && (b == ']' || b == 'P' || b == 'X' || b == '^' || b == '_' || b == 'k'):
		// These all start a string. If a keyframe falls inside it, the keyframe ends with the
		// start of an unassigned OSC, so that the player ignores the rest of the string.
		s.begin(inString, esc, ']', '7', '4', '2', '0', ';')
	case s.phase == inCSI && b >= '@':
		s.csi(s.pending[2:], b)
		s.begin(inText)
	case s.phase == inEscape && b >= '0':
		s.escape(s.pending[1:], b)
		s.begin(inText)
	case len(s.pending) < maxSequence:
		s.pending = append(s.pending, b)
	}
}

// param is a numeric parameter of a control sequence. An omitted one is 0.
type param struct {
	value int
	sub   bool // whether it follows a colon, as a sub-parameter does
}

// readParams parses the text between CSI and its final byte into p.params.
// It returns the last byte that is not part of a number, such as ?, or 0 if there is none.
func (p *parser) readParams(text []byte) (marker byte) {
	p.params = append(p.params[:0], param{})
	for _, b := range text {
		switch {
		case b >= '0' && b <= '9':
			last := &p.params[len(p.params)-1]
			last.value = min(last.value*10+int(b-'0'), maxParam)
		case b == ';' || b == ':':
			p.params = append(p.params, param{sub: b == ':'})
		default:
			marker = b
		}
	}
	return marker
}

// arg returns parameter i, or fallback if it is omitted or 0.
func (p *parser) arg(i, fallback int) int {
	if i >= len(p.params) || p.params[i].value == 0 {
		return fallback
	}
	return p.params[i].value
}
