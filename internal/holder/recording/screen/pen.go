package screen

import (
	"fmt"
	"strconv"
)

// pen is the style of text.
type pen struct {
	foreground, background colour
	effects                uint16 // bit n is set by SGR n
}

// colour is the terminal's own while it is 0.
type colour uint32

// The kinds of colour, above a colour's number or its RGB.
const (
	named   colour = 1 << 24 // by its SGR code as a foreground
	indexed colour = 2 << 24
	direct  colour = 3 << 24
)

const (
	underline  = 1 << 4
	lastEffect = 9
)

// effectsEndedBy has, for SGR 22 to 29, the effects that each one ends.
var effectsEndedBy = [...]uint16{1<<1 | 1<<2, 1 << 3, underline, 1<<5 | 1<<6, 0, 1 << 7, 1 << 8, 1 << 9}

func (p *pen) set(params []param) {
	for len(params) > 0 {
		code, n := params[0].value, 1
		for n < len(params) && params[n].sub {
			n++
		}
		switch {
		case code == 38 || code == 48 || code == 58:
			var c colour
			c, n = readColour(params, n)
			if code == 38 {
				p.foreground = c
			} else if code == 48 {
				p.background = c
			}
		case code == 4 && n > 1 && params[1].value == 0:
			p.effects &^= underline
		default:
			p.setCode(code)
		}
		params = params[n:]
	}
}

func (p *pen) setCode(code int) {
	switch {
	case code == 0:
		*p = pen{}
	case code <= lastEffect:
		p.effects |= 1 << code
	case code >= 22 && code <= 29:
		p.effects &^= effectsEndedBy[code-22]
	case code == 39:
		p.foreground = 0
	case code == 49:
		p.background = 0
	case code >= 30 && code <= 37 || code >= 90 && code <= 97:
		p.foreground = named | colour(code)
	case code >= 40 && code <= 47 || code >= 100 && code <= 107:
		p.background = named | colour(code-10)
	}
}

// readColour reads 38;5;N or 38;2;R;G;B, and says how many parameters that took.
// If colons have joined some, those are all of it.
func readColour(params []param, joined int) (_ colour, n int) {
	kind := 0
	if len(params) > 1 {
		kind = params[1].value
	}
	n = joined
	if n == 1 {
		n = 5
		if kind == 5 {
			n = 3
		}
		n = min(n, len(params))
	}
	fromEnd := func(i int) colour { return colour(params[n-i].value & 0xff) }
	switch {
	case kind == 5 && n >= 3:
		return indexed | fromEnd(1), n
	case kind == 2 && n >= 5:
		return direct | fromEnd(3)<<16 | fromEnd(2)<<8 | fromEnd(1), n
	}
	return 0, n
}

// appendTo adds the sequence that sets this pen, whatever it was before.
func (p pen) appendTo(out []byte) []byte {
	out = append(out, "\x1b[0"...)
	for code := 1; code <= lastEffect; code++ {
		if p.effects&(1<<code) != 0 {
			out = append(out, ';', byte('0'+code))
		}
	}
	return append(p.background.appendTo(p.foreground.appendTo(out, 0), 10), 'm')
}

// appendTo adds a colour's parameters. A background's codes are a foreground's plus 10.
func (c colour) appendTo(out []byte, plus int) []byte {
	switch c &^ 0xffffff {
	case named:
		return strconv.AppendInt(append(out, ';'), int64(c&0xff)+int64(plus), 10)
	case indexed:
		return fmt.Appendf(out, ";%d;5;%d", 38+plus, c&0xff)
	case direct:
		return fmt.Appendf(out, ";%d;2;%d;%d;%d", 38+plus, c>>16&0xff, c>>8&0xff, c&0xff)
	default:
		return out
	}
}
