package attach

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// These list the output that may reach the user's terminal. They list the drawing commands to allow, and not the
// queries to block, because terminals keep gaining new queries.
const (
	drawingControls = "\a\b\t\n\v\f\r\x0e\x0f"
	drawingEscapes  = "78=>DEHM"
	drawingCommands = "@ABCDEFGHIJKLMPSTXZ`abdefgmrsu"
	insertMode      = 4
	hyperlink       = 8
	maxHyperlink    = 8 << 10
)

var (
	alternateScreens = []int{47, 1047, 1049}
	// Cursor keys, origin, wrap, cursor, mouse, focus and synchronized output.
	// Bracketed paste is not listed: it always stays on, so that the keyboard can recognize pastes.
	privateModes = append([]int{1, 6, 7, 12, 25, 1000, 1002, 1003, 1004, 1005, 1006, 1048, 2026}, alternateScreens...)
)

// defaultModes resets every mode that the filter lets through, without moving the cursor.
const defaultModes = ansi.SaveCursor + "\x1b[r" + ansi.RestoreCursor +
	"\x1b[?1;12;1000;1002;1003;1004;1005;1006;2026l\x1b[?7;25h\x1b[4l\x1b>\x1b(B\x1b)B\x0f\x1b[m\x1b[0 q\x1b]8;;\x1b\\"

// filter lets through only the part of a program's output that draws. tmux has already answered the program's
// queries, and a second answer from the user's terminal would arrive as typed input. The program can't set the
// window's title or read the clipboard.
type filter struct {
	parser            *ansi.Parser
	out               bytes.Buffer
	inTitle           bool // inside an ESC k title, which only screen and tmux would hide
	inAlternateScreen bool
	inOriginMode      bool
	mayCopy           func() bool // nil if the program may never write to the clipboard
}

func newFilter() *filter {
	f := &filter{parser: ansi.NewParser()}
	f.parser.SetDataSize(maxCopy)
	f.parser.SetHandler(ansi.Handler{Print: f.print, Execute: f.control, HandleEsc: f.escape, HandleCsi: f.command, HandleOsc: f.osc})
	return f
}

// apply returns the allowed part of output, which may end in the middle of a sequence. The result is valid until
// the next call.
func (f *filter) apply(output []byte) []byte {
	f.out.Reset()
	for _, b := range output {
		f.parser.Advance(b)
	}
	return f.out.Bytes()
}

// resetModes returns the sequence that restores the terminal's default modes. Leaving the alternate screen or origin
// mode moves the cursor, so those are reset only if they are on.
func (f *filter) resetModes() (sequence string) {
	if f.inAlternateScreen {
		sequence += "\x1b[?1049l"
	}
	if f.inOriginMode {
		sequence += "\x1b[?6l"
	}
	f.inAlternateScreen = false
	f.inOriginMode = false
	return sequence + defaultModes
}

func (f *filter) print(r rune) {
	if !f.inTitle && !unicode.IsControl(r) {
		f.out.WriteRune(r)
	}
}

func (f *filter) control(b byte) {
	if !f.inTitle && strings.IndexByte(drawingControls, b) >= 0 {
		f.out.WriteByte(b)
	}
}

func (f *filter) escape(cmd ansi.Cmd) {
	intermediate := cmd.Intermediate()
	final := cmd.Final()
	f.inTitle = intermediate == 0 && final == 'k'
	switch {
	case intermediate == '(' || intermediate == ')': // character sets
		f.out.Write([]byte{ansi.ESC, intermediate, final})
	case intermediate != 0:
	case final == 'c': // A real reset would erase the user's scrollback.
		f.out.WriteString(f.resetModes() + clearScreen)
	case strings.IndexByte(drawingEscapes, final) >= 0:
		f.out.Write([]byte{ansi.ESC, final})
	}
}

func (f *filter) command(cmd ansi.Cmd, params ansi.Params) {
	f.inTitle = false
	prefix := cmd.Prefix()
	intermediate := cmd.Intermediate()
	final := cmd.Final()
	switch {
	case intermediate == 0 && (final == 'h' || final == 'l'):
		for _, mode := range params {
			f.setMode(prefix, mode.Param(0), final)
		}
	case prefix != 0:
	case intermediate == 0 && strings.IndexByte(drawingCommands, final) >= 0:
		f.out.WriteString("\x1b[" + paramsText(params) + string(final))
	case intermediate == ' ' && final == 'q': // the cursor's shape
		f.out.WriteString("\x1b[" + paramsText(params) + " q")
	}
}

func (f *filter) setMode(prefix byte, mode int, final byte) {
	switch {
	case prefix == 0 && mode == insertMode:
		f.out.WriteString("\x1b[4" + string(final))
	case prefix == '?' && slices.Contains(privateModes, mode):
		f.out.WriteString("\x1b[?" + strconv.Itoa(mode) + string(final))
		if slices.Contains(alternateScreens, mode) {
			f.inAlternateScreen = final == 'h'
		}
		if mode == ansi.ModeOrigin.Mode() {
			f.inOriginMode = final == 'h'
		}
	}
}

func (f *filter) osc(cmd int, data []byte) {
	f.inTitle = false
	if cmd == setClipboard && f.mayCopy != nil && isCopy(data) && f.mayCopy() {
		f.out.WriteString("\x1b]" + string(data) + "\x1b\\")
	}
	if cmd == hyperlink && len(data) <= maxHyperlink && utf8.Valid(data) && !bytes.ContainsFunc(data, unicode.IsControl) {
		f.out.WriteString("\x1b]" + string(data) + "\x1b\\")
	}
}

func paramsText(params ansi.Params) string {
	var text []byte
	for i, param := range params {
		if value := param.Param(-1); value >= 0 {
			text = strconv.AppendInt(text, int64(value), 10)
		}
		switch {
		case i == len(params)-1:
		case param.HasMore():
			text = append(text, ':')
		default:
			text = append(text, ';')
		}
	}
	return string(text)
}
