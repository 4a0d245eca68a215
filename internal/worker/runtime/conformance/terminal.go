package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

// optionalCall is a call that needs a capability.
type optionalCall struct {
	name  string
	needs api.Capability
	try   func() error
}

func (s *session) optionalCalls() []optionalCall {
	input := func(mode api.InputMode, keys string) func() error {
		return func() error { return s.SendInput(s.ctx, s.id, api.Input{Mode: mode, Keys: keys}) }
	}
	return []optionalCall{
		{"literal input", api.CanInput, input(api.InputLiteral, "a")},
		{"long literal input", api.CanInput, input(api.InputLiteral, strings.Repeat("a\r", 300))},
		{"keys", api.CanInput, input(api.InputKeys, "Enter")},
		{"a paste", api.CanInput, input(api.InputPaste, "a")},
		{"a signal", api.CanInput, input(api.InputSignal, "SIGWINCH")},
		{"ResizeSession", api.CanResize, func() error { return s.ResizeSession(s.ctx, s.id, api.Size{Cols: 50, Rows: 10}) }},
		{"StreamSession", api.CanStream, func() error {
			stream, err := s.StreamSession(s.ctx, s.id, func(api.Frame) {})
			if err == nil {
				stream.Close()
			}
			return err
		}},
	}
}

func undeclaredIsUnsupported(f *fixture) {
	s := f.session("s", "echo ready; "+sleepForever).start()
	s.awaitOutput("ready")
	for _, call := range s.optionalCalls() {
		err := call.try()
		if f.can(call.needs) {
			assert.NoError(f.t, err, call.name)
		} else {
			assert.True(f.t, api.HasCode(err, api.CodeUnsupported), "%s returned %v", call.name, err)
		}
	}
}

// startInputRecorder starts a program that prints some text, and then saves every byte of its input in a file.
func (f *fixture) startInputRecorder(id, prints string) *session {
	s := f.session(id, "stty raw -echo -iexten; printf '"+prints+"ready'; exec cat >input").start()
	s.awaitOutput("ready")
	return s
}

// requireInput checks the input that the program has received. It first types a sentinel text,
// so that it notices extra bytes as well as missing ones.
func (s *session) requireInput(want string) {
	s.t.Helper()
	const sentinel = "<end of input>"
	s.send(api.InputLiteral, sentinel)
	s.await("all input", func() bool { return strings.HasSuffix(s.file("input"), sentinel) })
	s.requireSame(want+sentinel, s.file("input"))
}

func literalInputIsExact(f *fixture) {
	var everyByte []byte
	for b := range 256 {
		everyByte = append(everyByte, byte(b))
	}
	texts := []string{
		"a;", `a\;`, ";", "-l", "Enter", "#{pane_id} #(true) $HOME ~", "é世界🙂", "\r", "\n", api.PasteEnd,
		string(everyByte), string(everyByte) + "x", strings.Repeat(string(everyByte), api.MaxText/256),
	}
	s := f.startInputRecorder("s", `\033[?2004h`)
	for _, text := range texts {
		s.send(api.InputLiteral, text)
	}
	s.requireInput(strings.Join(texts, ""))
}

func keyNamesArriveAsKeys(f *fixture) {
	s := f.startInputRecorder("plain", "")
	s.send(api.InputKeys, `C-c Up Enter Escape Tab BSpace Space M-x F5 C-Left ; \ " ' # $ ~ - {`)
	s.requireInput("\x03\x1b[A\r\x1b\t\x7f \x1bx\x1b[15~\x1b[1;5D" + `;\"'#$~-{`)

	s = f.startInputRecorder("keypad", `\033[?1h`)
	s.send(api.InputKeys, "Up")
	s.requireInput("\x1bOA")
}

func pasteIsBracketedOnRequest(f *fixture) {
	s := f.startInputRecorder("plain", "")
	s.send(api.InputPaste, "one\ntwo")
	s.requireInput("one\ntwo")

	s = f.startInputRecorder("asking", `\033[?2004h`)
	s.send(api.InputPaste, "one\n\x1b[20"+api.PasteEnd+"1~two")
	s.requireInput("\x1b[200~one\ntwo" + api.PasteEnd)
}

func signalReachesTheJob(f *fixture) {
	s := f.session("s", "trap 'exit 42' USR1; echo ready; "+awaitGoAhead).start()
	s.awaitOutput("ready")
	s.send(api.InputSignal, "SIGUSR1")
	s.requireExit(42)
}

func resizeIsReal(f *fixture) {
	s := f.session("s", "while :; do stty size; sleep 0.05; done").start()
	s.awaitOutput("24 80")
	resize := func(size api.Size) {
		require.NoError(f.t, f.ResizeSession(f.ctx, s.id, size))
		assert.Equal(f.t, size, s.capture().Size)
		s.awaitOutput(fmt.Sprintf("%d %d", size.Rows, size.Cols))
	}
	resize(api.Size{Cols: 132, Rows: 43})

	if f.can(api.CanStream) {
		stream := s.stream()
		small := api.Size{Cols: 40, Rows: 9}
		resize(small)
		f.await("the size in the stream", func() bool { return slices.Contains(emitted[api.Size](stream), small) })
	}
}

func streamCarriesEveryByte(f *fixture) {
	const lines = 5000
	s := f.session("s", awaitGoAhead+printLines(lines)+`printf '\033[31mé\\033 \000%%end\033[0m\n'`).start()
	stream := s.stream()
	s.touch(goAheadFile)
	s.requireExit(0)

	s.capture() // All output before a capture has been emitted, so there is nothing to wait for.
	f.requireSame(printedLines(lines)+"\x1b[31mé\\033 \x00%end\x1b[0m\r\n", stream.output())
	assert.False(f.t, stream.isDone())
	stream.Close()
	assert.True(f.t, stream.isDone())
	assert.False(f.t, s.stream().isDone(), "a closed stream makes room for the next")
}

func refreshLeavesNoGap(f *fixture) {
	s := f.session("s", `i=0; until [ -e `+goAheadFile+` ]; do i=$((i + 1)); printf '\033[3%dm<%d>\n' $((i % 8)) $i; done; echo $i >last`).start()
	s.awaitOutput("<1>")
	stream := s.stream()
	for screens := range 20 {
		before := len(stream.all())
		f.await("more output", func() bool { return len(stream.all()) > before })
		stream.Refresh()
		f.await("a screen", func() bool { return len(emitted[api.Screen](stream)) > screens })
	}
	s.touch(goAheadFile)
	s.requireExit(0)
	s.capture()

	printed := visibleText(s.output())
	frames := stream.all()
	require.True(f.t, strings.HasSuffix(printed, "<"+strings.TrimSpace(s.file("last"))+">"))
	for i, frame := range frames {
		screen, isScreen := frame.(api.Screen)
		if !isScreen {
			continue
		}
		seen := slices.Clone(screen.Data)
		for _, later := range frames[i:] {
			if output, ok := later.(api.Output); ok {
				seen = append(seen, output.Data...)
			}
		}
		shown := visibleText(string(seen))
		require.Contains(f.t, visibleText(string(screen.Data)), ">")
		f.requireSame(printed[max(len(printed)-len(shown), 0):], shown)
	}
}

// visibleText returns the characters that output shows, without styles or whitespace.
func visibleText(output string) string {
	return strings.Map(func(r rune) rune {
		if r <= ' ' {
			return -1
		}
		return r
	}, ansi.Strip(output))
}

func streamEndsWithItsTerminal(f *fixture) {
	s := f.session("s", sleepForever).start()
	stream := s.stream()
	require.NoError(f.t, f.newRuntime(f.host).Destroy(f.ctx, s.id))
	f.await("the end of the stream", stream.isDone)
}
