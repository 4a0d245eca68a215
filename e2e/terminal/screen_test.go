package terminal

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

var smallScreen = api.Size{Cols: 40, Rows: 10}

func onScreen(size api.Size, request api.NewSession) api.NewSession {
	request.Cols = size.Cols
	request.Rows = size.Rows
	return harness.InPlace(request)
}

// printingInTwoParts starts a session that prints first at once, and second after it gets a newline.
func printingInTwoParts(a *harness.Andon, first, second string) *harness.Session {
	return harness.StartSession(a, onScreen(smallScreen, harness.Script(`stty raw -echo; cat "$1"; read go; cat "$2"; exec cat`, feedFile(a, first), feedFile(a, second))))
}

func TestAViewerWhoJoinsLateSeesWhatTmuxDoes(t *testing.T) {
	full := strings.Repeat("x", smallScreen.Cols)
	history := harness.NumberedLines("line %d", 1, 25)
	for name, c := range map[string]struct{ before, after string }{
		"empty":                       {"", "text"},
		"styles":                      {"\x1b[1;3;31ma\x1b[0;4;38;5;99mb\x1b[0;7;38;2;1;2;3mc  \x1b[0m\r\n", "d"},
		"scroll region":               {history + "\x1b[3;6r\x1b[6;1H", "a\r\nb\r\nc"},
		"origin mode":                 {history + "\x1b[3;6r\x1b[?6h\x1b[2;5H", "a\x1b[Hb"},
		"line drawing":                {"\x1b(0lqqk\r\nmqqj\x1b(B lqk", "x"},
		"backgrounds":                 {history + "\x1b[44m" + full + "\r\nblue  \x1b[0m\r\n\x1b[42m   \x1b[0m", "\r\nplain"},
		"erased with a background":    {"\x1b[44m\x1b[2J\x1b[3;3Htext\x1b[0m", "more"},
		"background in backscroll":    {"\x1b[41mred\x1b[K\x1b[0m\r\n" + history, "more"},
		"pending wrap":                {"a\r\n" + full, "next"},
		"pending wrap on last row":    {history + full, "next"},
		"pending wrap in a region":    {history + "\x1b[3;6r\x1b[6;1H\x1b[31m" + full + "\x1b[0m", "next"},
		"pending wrap after spaces":   {history + "a" + strings.Repeat(" ", smallScreen.Cols-1), "next"},
		"wide text at the edge":       {history + strings.Repeat("a"+strings.Repeat("世", 30)+"\r\n", 2), "界"},
		"combining marks":             {"e\u0301 🙂 a\u0308", "b"},
		"line wrapped into history":   {strings.Repeat("0123456789", 50), "next"},
		"wrapped line partly erased":  {history + full + full + "tail\x1b[A\x1b[2K", "a"},
		"wrapped spaces":              {history + "a" + strings.Repeat(" ", 90) + "\r\nb", "c"},
		"tabs":                        {"a\tb\tc\r\n\t", "d"},
		"cleared":                     {history + "\x1b[H\x1b[2Jtop", "a"},
		"modes":                       {"abc\r\x1b[4h\x1b[?7l\x1b[?25l\x1b[?1h\x1b=\x1b[?1002h\x1b[?1006h", "x" + full},
		"alternate screen":            {history + "$ \x1b[?1049h\x1b[5;5Hinside", "more"},
		"alternate screen, then left": {history + "$ \x1b[?1049h\x1b[5;5Hinside", "\x1b[?1049lback"},
		"text like control mode":      {"%end 1 1 1\r\n%error 1 2 1\r\n%exit\r\n%output %0 a\r\n\\033[31m", "\\134"},
	} {
		t.Run(name, func(t *testing.T) {
			a := harness.Start(t)
			s := printingInTwoParts(a, c.before+setTitle("before"), c.after+setTitle("after"))
			m := newReplica(a, smallScreen)
			awaitTitle(a, s.Tmux(), "before")

			viewer := s.Watch()
			assert.Equal(t, paneStateOf(s.Tmux()), m.show(viewer.Text()), "on joining: %q", viewer.Text())

			s.Type("\n")
			fed := viewer.AwaitText(setTitle("after"))
			assert.Equal(t, paneStateOf(s.Tmux()), m.show(fed), "after more output")
		})
	}
}

func TestAScreenJoinsWrappedLinesAndKeepsTheBreakAfterAFullRow(t *testing.T) {
	a := harness.Start(t)
	full := strings.Repeat("x", smallScreen.Cols)
	url := "https://example.invalid/" + strings.Repeat("0123456789", 45)
	s := printingInTwoParts(a, full+"\r\n\r\n"+full+"\r\n"+url+setTitle("before"), "")
	awaitTitle(a, s.Tmux(), "before")
	assert.Contains(t, s.Watch().Text(), full+"\r\n\r\n"+full+"\r\n"+url)
}

func TestAJoinInTheMiddleOfASequenceOrCharacterDrawsItWhole(t *testing.T) {
	for name, parts := range map[string][2]string{"sequence": {"a\x1b[3", "1mred"}, "character": {"a\xe4\xb8", "\x96b"}} {
		t.Run(name, func(t *testing.T) {
			a := harness.Start(t)
			s := printingInTwoParts(a, parts[0], parts[1]+setTitle("after"))
			s.AwaitOutput(parts[0])

			viewer := s.Watch()
			s.Type("\n")

			awaitTitle(a, s.Tmux(), "after")
			newReplica(a, smallScreen).awaitMatch(t, s, viewer)
		})
	}
}

func TestARealFullScreenProgramIsDrawnCorrectlyAfterARestart(t *testing.T) {
	size := api.Size{Cols: 106, Rows: 51}
	for name, c := range map[string]struct{ command, scroll, scrolled, quit string }{
		"vim":  {"vim -u NONE -i NONE -N -n -c 'set number laststatus=2 ruler | vsplit' text", "\x05\x05\x05", "line 52 ", ":qa\r"},
		"less": {"less -R text", "jjj", "line 53 ", "q"},
	} {
		t.Run(name, func(t *testing.T) {
			a := harness.Start(t)
			a.WriteFile(a.Repo+"/text", strings.ReplaceAll(harness.NumberedLines("line %d \x1b[32m世界\x1b[0m", 1, 200), "\r", ""))
			s := harness.StartSession(a, onScreen(size, api.NewSession{}))
			s.Type("seq 70; " + c.command + "; echo step$((1+1))\r")
			s.Tmux().AwaitScreen("line 40 ")
			a.Kill()
			a.Restart()
			viewer := s.Watch()
			m := newReplica(a, size)

			m.awaitMatch(t, s, viewer)
			s.Type(c.scroll)
			s.Tmux().AwaitScreen(c.scrolled)
			m.awaitMatch(t, s, viewer)
			s.Type(c.quit)
			viewer.AwaitText("step2")
			m.awaitMatch(t, s, viewer)
		})
	}
}

var floodLine = regexp.MustCompile(`<(\d+)>[^\n]*\n`)

// joinFlood connects to a session that prints numbered lines. It returns the screen followed by the next three
// complete lines, and the number of the last of them.
func joinFlood(t *testing.T, a *harness.Andon, s *harness.Session) (fed string, last int) {
	t.Helper()
	var screen, output string
	for frame, err := range a.Client.Stream(a.Context(), s.ID) {
		require.NoError(t, err)
		switch frame := frame.(type) {
		case api.Screen:
			screen = string(frame.Data)
			output = ""
		case api.Size:
			screen = "" // A new screen follows a resize.
		case api.Output:
			output += string(frame.Data)
		}
		if lines := floodLine.FindAllStringSubmatchIndex(output, 3); len(lines) == 3 && screen != "" {
			return screen + output[:lines[2][1]], harness.Must(strconv.Atoi(output[lines[2][2]:lines[2][3]]))(t)
		}
	}
	require.FailNow(t, "the stream ended during the flood")
	return "", 0
}

func TestJoiningAFloodLeavesNoGapAndNoRepeat(t *testing.T) {
	for name, format := range map[string]string{
		"plain":              "line <%d> of many",
		"coloured":           "\x1b[1;38;5;208mline \x1b[0;32m<%d> of many\x1b[0m",
		"wide":               "<%d> é世界🙂世界世界世界",
		"as wide as a row":   "<%038d>",
		"as wide as two":     "<%078d>",
		"wrapped at a space": "<%037d>   and on",
	} {
		t.Run(name, func(t *testing.T) {
			a := harness.Start(t)
			m := newReplica(a, smallScreen)
			s := a.Create(onScreen(smallScreen, api.NewSession{
				Command: []string{"awk", "-v", "format=" + format, `BEGIN { for (n = 1; ; n++) printf format "\n", n }`},
			}))
			joins := map[int]string{}
			for range 8 {
				fed, last := joinFlood(t, a, s)
				joins[last] = fed
			}
			s.Stop()

			for last, fed := range joins {
				assertEqualExceptOneRowsStyle(t, m.show(harness.NumberedLines(format, max(1, last-60), last)), m.show(fed))
			}
		})
	}
}

var styleAnnotation = regexp.MustCompile(`\{[^}]*\}`)

// assertEqualExceptOneRowsStyle lets one row differ in its style. That happens to a viewer who joins in the middle
// of styled text, because tmux does not report which style is in effect.
func assertEqualExceptOneRowsStyle(t *testing.T, want, shown paneState) {
	t.Helper()
	require.Len(t, shown.Rows, len(want.Rows))
	for i, row := range want.Rows {
		if shown.Rows[i] != row && styleAnnotation.ReplaceAllString(shown.Rows[i], "") == styleAnnotation.ReplaceAllString(row, "") {
			shown.Rows[i] = row
			break
		}
	}
	require.Equal(t, want, shown)
}
