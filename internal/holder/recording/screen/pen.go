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

// colour has a kind in its top byte, and a value in its lower three bytes. 0 is the terminal's default colour.
type colour uint32

// The kinds of colour.
const (
	named   colour = 1 << 24 // the value is the SGR code that selects it as a foreground
	indexed colour = 2 << 24 // the value is an index in the 256-colour palette
	direct  colour = 3 << 24 // the value is RGB
)

const (
	underline  = 1 << 4
	lastEffect = 9
)

// SGR codes, which are the parameters of the sequence that sets the style.
const (
	sgrForeground      = 38
	sgrBackground      = 48
	sgrUnderlineColour = 58
	// backgroundOffset is what a background's code adds to the foreground code of the same colour.
	backgroundOffset = 10
	// One of these follows the three codes above, and says how the colour is written.
	sgrDirect  = 2
	sgrIndexed = 5
)

// effectsEndedBy has the effects that each of the SGR codes 22 to 29 turns off.
var effectsEndedBy = [...]uint16{1<<1 | 1<<2, 1 << 3, underline, 1<<5 | 1<<6, 0, 1 << 7, 1 << 8, 1 << 9}

// set applies the parameters of an SGR sequence.
func (p *pen) set(params []param) {
	for len(params) > 0 {
		code := params[0].value
		n := 1 // how many parameters belong to this code
		for n < len(params) && params[n].sub {
			n++
		}
		switch {
		case code == sgrForeground || code == sgrBackground || code == sgrUnderlineColour:
			var c colour
			c, n = readColour(params, n)
			switch code {
			case sgrForeground:
				p.foreground = c
			case sgrBackground:
				p.background = c
			}
		case code == 4 && n > 1 && params[1].value == 0: // 4:0 turns underlining off.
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
		p.background = named | colour(code-backgroundOffset)
	}
}

// readColour parses 38;5;N or 38;2;R;G;B, and returns how many parameters it used.
// joined is how many of the parameters are joined by colons. If it is more than one, the joined
// parameters are the whole colour.
func readColour(params []param, joined int) (_ colour, n int) {
	kind := 0
	if len(params) > 1 {
		kind = params[1].value
	}
	n = joined
	if n == 1 {
		n = 5
		if kind == sgrIndexed {
			n = 3
		}
		n = min(n, len(params))
	}
	fromEnd := func(i int) colour { return colour(params[n-i].value & 0xff) }
	switch {
	case kind == sgrIndexed && n >= 3:
		return indexed | fromEnd(1), n
	case kind == sgrDirect && n >= 5:
		return direct | fromEnd(3)<<16 | fromEnd(2)<<8 | fromEnd(1), n
	}
	return 0, n
}

// appendTo appends the sequence that selects this pen, whatever the previous pen was.
func (p pen) appendTo(out []byte) []byte {
	out = append(out, "\x1b[0"...)
	for code := 1; code <= lastEffect; code++ {
		if p.effects&(1<<code) != 0 {
			out = append(out, ';', byte('0'+code))
		}
	}
	out = p.foreground.appendTo(out, 0)
	out = p.background.appendTo(out, backgroundOffset)
	return append(out, 'm')
}

// appendTo appends a colour's SGR parameters. offset is 0 for a foreground, and backgroundOffset for a background.
func (c colour) appendTo(out []byte, offset int) []byte {
	switch c &^ 0xffffff {
	case named:
		return strconv.AppendInt(append(out, ';'), int64(c&0xff)+int64(offset), 10)
	case indexed:
		return fmt.Appendf(out, ";%d;5;%d", sgrForeground+offset, c&0xff)
	case direct:
		return fmt.Appendf(out, ";%d;2;%d;%d;%d", sgrForeground+offset, c>>16&0xff, c>>8&0xff, c&0xff)
	default:
		return out
	}
}
