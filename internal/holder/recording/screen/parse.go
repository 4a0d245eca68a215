package screen

import "unicode/utf8"

type phase int

const (
	inText phase = iota
	inRune
	inEscape
	inCSI
	inString // a title, an image or the like, none of which is kept
)

const (
	bel, can, sub, esc, del = 0x07, 0x18, 0x1a, 0x1b, 0x7f
	maxSequence             = 256
)

// parser splits output into text and sequences, wherever the writes happen to end.
type parser struct {
	phase   phase
	pending []byte // the character or sequence so far
	params  []param
}

// Feed takes in the next output.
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

func (p *parser) begin(next phase, first ...byte) {
	p.phase, p.pending = next, append(p.pending[:0], first...)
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
	s.phase, s.pending = inRune, append(s.pending, b)
	if !utf8.FullRune(s.pending) {
		return
	}
	// What is not UTF-8 shows as nothing, and so do the C1 controls.
	if r, length := utf8.DecodeRune(s.pending); length > 1 && r >= 0xa0 {
		s.print(r)
	}
	s.begin(inText)
}

func (s *Screen) feedSequenceByte(b byte) {
	bare := len(s.pending) == 1
	switch {
	case b >= utf8.RuneSelf:
	case bare && b == '[':
		s.begin(inCSI, esc, b)
	case bare && (b == ']' || b == 'P' || b == 'X' || b == '^' || b == '_' || b == 'k'):
		// Whichever kind it is, a keyframe opens one that no terminal acts on.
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

// param is a number of a control sequence. One that is left out is 0.
type param struct {
	value int
	sub   bool // it follows a colon
}

// readParams splits what stands between CSI and its final byte into numbers, and its one other sign.
func (p *parser) readParams(text []byte) (marker byte) {
	p.params = append(p.params[:0], param{})
	for _, b := range text {
		switch last := &p.params[len(p.params)-1]; {
		case b >= '0' && b <= '9':
			last.value = min(last.value*10+int(b-'0'), 1<<16)
		case b == ';' || b == ':':
			p.params = append(p.params, param{sub: b == ':'})
		default:
			marker = b
		}
	}
	return marker
}

// arg gives a parameter, or a fallback in place of 0.
func (p *parser) arg(i, fallback int) int {
	if i >= len(p.params) || p.params[i].value == 0 {
		return fallback
	}
	return p.params[i].value
}
