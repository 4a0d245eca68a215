package terminal

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// typedBy calls send, and returns the input that the puppet received from it.
func typedBy(a *harness.Andon, s *harness.Session, send func()) string {
	const end = "<end>"
	before := len(s.Typed())
	send()
	s.Type(end)
	a.Await("the input", func() bool { return strings.HasSuffix(s.Typed()[before:], end) })
	return strings.TrimSuffix(s.Typed()[before:], end)
}

func TestLiteralInputArrivesUnchanged(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	var every []rune
	for r := range rune(256) {
		every = append(every, r)
	}
	for _, text := range []string{
		";", "ls;", "a;;", `a\;`, "-n", "Enter", "#{pane_id}", "\n", "%end 1 1 1\n", "é世界🙂\u2028", api.PasteEnd,
		string(every[:128]), string(every[128:]), string(every), strings.Repeat("\x00;", 20000),
	} {
		assert.Equal(t, text, typedBy(a, s, func() { s.Type(text) }))
	}
}

func TestKeyNamesSendTheSameBytesAsAKeyboard(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	s.Watch()
	for names, want := range map[string]string{
		"Enter Tab Escape BSpace Space": "\r\t\x1b\x7f ",
		"C-c C-d C-z C-Space C-[ C-\\":  "\x03\x04\x1a\x00\x1b\x1c",
		"Up Down Right Left":            "\x1b[A\x1b[B\x1b[C\x1b[D",
		"BTab F1 F5 Delete PageUp":      "\x1b[Z\x1bOP\x1b[15~\x1b[3~\x1b[5~",
		"M-x C-M-a C-Up":                "\x1bx\x1b\x01\x1b[1;5A",
		`; \ " ' # $ ~ { } - %`:         `;\"'#$~{}-%`,
	} {
		assert.Equal(t, want, typedBy(a, s, func() { s.Input(api.InputKeys, names) }), names)
	}
}

func acceptedKeyNames() (names []string) {
	keys := strings.Fields("Enter Escape Tab BTab BSpace Space Up Down Left Right Home End PageUp PageDown PPage NPage Insert IC Delete DC")
	for key := '!'; key <= '~'; key++ {
		keys = append(keys, string(key))
	}
	for n := 1; n <= 24; n++ {
		keys = append(keys, fmt.Sprint("F", n))
	}
	for _, modifiers := range []string{"", "C-", "M-", "S-", "C-M-", "M-C-", "C-S-", "S-M-", "C-M-S-", "C-C-"} {
		for _, key := range keys {
			if (api.Input{Mode: api.InputKeys, Keys: modifiers + key}).Validate() == nil {
				names = append(names, modifiers+key)
			}
		}
	}
	return names
}

func TestNoAcceptedKeyNameIsTypedAsTextOrDropped(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	for names := range slices.Chunk(acceptedKeyNames(), 200) {
		typed := typedBy(a, s, func() { s.Input(api.InputKeys, strings.Join(names, " < = > ")) })
		sequences := strings.Split(typed, "<=>")
		require.Len(t, sequences, len(names))
		for i, name := range names {
			if len(name) == 1 {
				assert.Equal(t, name, sequences[i])
			} else {
				assert.Regexp(t, `^(\x1b?[\x00-\x20\x7f]|\x1b[!-~]|\x1b{1,2}(\[[0-9;]*[A-Z~]|O[A-Z]))$`, sequences[i], name)
			}
		}
	}
}

func TestASignalReachesTheShellsForegroundJobAlone(t *testing.T) {
	a := harness.Start(t)
	s := a.Shell()
	for signal, code := range map[string]int{"SIGTERM": 143, "SIGKILL": 137, "SIGHUP": 129, "SIGQUIT": 131} {
		s.Type(fmt.Sprintf("ulimit -c 0; sh -c 'echo up$((%d)); exec sleep 600'; echo code=$?\r", code))
		s.AwaitOutput(fmt.Sprint("up", code))
		s.Input(api.InputSignal, signal)
		s.AwaitOutput(fmt.Sprint("code=", code))
	}
	assert.True(t, s.Get().Status.Running())
}

func TestAProgramEndedByASignalHasAShellsExitCode(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	s.Input(api.InputSignal, "SIGKILL")
	ended := s.AwaitStatus(api.Ended)
	assert.Equal(t, api.Exited, ended.EndReason)
	assert.Equal(t, new(137), ended.ExitCode)
}

func TestAPasteIsBracketedOnlyIfTheProgramAsked(t *testing.T) {
	a := harness.Start(t)
	asked := a.Puppet("-paste")
	plain := a.Puppet()
	a.Restart()
	for _, text := range []string{"one\ntwo\r\nthree", strings.Repeat("世界 0123456789abcdefghijklmn\n", api.MaxText/32)} {
		assert.Equal(t, text, typedBy(a, plain, func() { plain.Input(api.InputPaste, text) }))
		assert.Equal(t, "\x1b[200~"+text+api.PasteEnd, typedBy(a, asked, func() { asked.Input(api.InputPaste, text) }))
	}
	escaping := "a\x1b[20" + api.PasteEnd + "1~b\r"
	assert.Equal(t, "\x1b[200~ab\r"+api.PasteEnd, typedBy(a, asked, func() { asked.Input(api.InputPaste, escaping) }))
}

func TestALineThatTheTerminalWouldCutIsRefused(t *testing.T) {
	a := harness.Start(t)
	s := harness.StartSession(a, harness.Script("cat > read"))
	err := a.Client.Input(a.Context(), s.ID, api.Input{Mode: api.InputPaste, Keys: "first\n" + strings.Repeat("x", 5000) + "\n"})
	harness.AssertRefused(t, err, http.StatusRequestEntityTooLarge, "too_large")

	lines := strings.Repeat(strings.Repeat("y", 1000)+"\n", 200)
	s.Input(api.InputPaste, lines)
	s.Input(api.InputKeys, "C-d")

	s.AwaitStatus(api.Ended)
	assert.Equal(t, lines, a.ReadFile(s.Path("read")))
}

func TestConcurrentInputsDoNotInterleave(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	ctx := a.Context()
	var sent []string
	for i := range 16 {
		sent = append(sent, strings.Repeat(string(rune('a'+i)), 1<<i))
	}
	typed := typedBy(a, s, func() {
		var senders sync.WaitGroup
		for _, text := range sent {
			senders.Go(func() { assert.NoError(t, a.Client.Input(ctx, s.ID, api.Input{Keys: text + " "})) })
		}
		senders.Wait()
	})
	assert.ElementsMatch(t, sent, strings.Fields(typed))
}

func TestInputArrivesWhileThePaneIsInCopyMode(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet("-paste")
	s.Tmux().Run("copy-mode")
	assert.Equal(t, "q", typedBy(a, s, func() { s.Type("q") }))
	s.Tmux().Run("copy-mode")
	assert.Equal(t, "\x1b[200~q"+api.PasteEnd, typedBy(a, s, func() { s.Input(api.InputPaste, "q") }))
}

func TestTmuxKeepsNoLogOfWhatWasTyped(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	s.Watch() // tmux shows its log only while it has a client.
	s.Type("secret")
	s.AwaitTyped("secret")
	assert.NotContains(t, s.Tmux().Run("show-messages"), "send-keys")
}

func TestWatchingSendsNoInput(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet("-query")
	a.Await("tmux's replies", func() bool { return strings.HasSuffix(s.Typed(), "R") })
	assert.Regexp(t, `^\x1b\[\?[0-9;]+c\x1b\[1;1R$`, s.Typed())

	assert.Empty(t, typedBy(a, s, func() {
		for range 2 {
			first := s.Watch()
			second := s.Watch()
			assert.NotContains(t, first.Text(), "\x1b[6n")
			first.Close()
			second.Close()
		}
	}))
}

func TestAResizeReachesTheProgramAndEveryViewerAndLasts(t *testing.T) {
	a := harness.Start(t)
	request := harness.Script(`while stty size; do read line; done`)
	request.Cols = 106
	request.Rows = 51
	s := harness.StartSession(a, request)
	s.AwaitOutput("51 106")
	viewers := []*harness.Viewer{s.Watch(), s.Watch()}

	for _, size := range []api.Size{{Cols: 1, Rows: 1}, {Cols: 1000, Rows: 1000}, {Cols: 60, Rows: 20}} {
		require.NoError(t, a.Client.Resize(a.Context(), s.ID, size))
		for _, viewer := range viewers {
			a.Await(fmt.Sprint("a screen of ", size), func() bool {
				return slices.ContainsFunc(viewer.Frames(), func(frame api.Frame) bool {
					screen, _ := frame.(api.Screen)
					return screen.Size == size
				})
			})
			assert.Contains(t, viewer.Frames(), size)
		}
	}
	a.Await("the program to see the size", func() bool {
		s.Type("\r")
		return strings.Contains(s.Output(), "20 60")
	})

	a.Restart()
	assert.Equal(t, api.Size{Cols: 60, Rows: 20}, firstScreen(t, s.Watch()).Size)
}

func TestAPolledRuntimeSendsOnlyScreens(t *testing.T) {
	a := harness.Start(t, harness.WithStandInRuntimes())
	s := harness.StartSession(a, api.NewSession{Runtime: "polled", Command: []string{"cat"}})
	viewer := s.Watch()
	s.Type("polled text")
	viewer.AwaitText("polled text")
	for _, frame := range viewer.Frames() {
		assert.NotEqual(t, "output", frame.FrameName())
	}
}

func TestAReadOnlyRuntimeRefusesInput(t *testing.T) {
	a := harness.Start(t, harness.WithStandInRuntimes())
	s := harness.StartSession(a, api.NewSession{Runtime: "readonly", Command: []string{harness.PuppetPath(t)}})
	ctx := a.Context()
	s.Watch().AwaitText("ready")
	for _, err := range []error{
		a.Client.Input(ctx, s.ID, api.Input{Keys: "a"}),
		a.Client.Resize(ctx, s.ID, api.Size{Cols: 50, Rows: 10}),
		harness.ErrorOf(a.Client.SendMessage(ctx, s.ID, "a")),
	} {
		harness.AssertRefused(t, err, http.StatusNotImplemented, api.CodeUnsupported)
	}
	assert.Equal(t, api.Stopped, s.Stop().EndReason)
}

// tmux 3.3 crashes if, while a control client connects, that client is cut off or another one disconnects.
func TestClientsThatConnectAndDisconnectQuicklyCannotEndASession(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	ctx := a.Context()
	for i := range 300 {
		hurried, cancel := context.WithTimeout(ctx, time.Duration(i%30)*300*time.Microsecond)
		for range a.Client.Stream(hurried, s.ID) {
			break
		}
		cancel()
		if i%3 == 0 {
			s.Type(".")
		}
	}
	s.AwaitTyped(strings.Repeat(".", 100))
}
