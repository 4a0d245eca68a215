package tmux

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder"
)

// asNotification encodes output as tmux's control mode does.
func asNotification(output []byte) string {
	line := []byte("%extended-output " + pane + " 0 : ")
	for _, b := range output {
		if b < ' ' || b == '\\' {
			line = fmt.Appendf(line, `\%03o`, b)
		} else {
			line = append(line, b)
		}
	}
	return string(line) + "\n"
}

// FuzzControl checks that no output of a pane, and no text in a capture, can be mistaken for the protocol.
func FuzzControl(f *testing.F) {
	f.Add([]byte("a\\033\r\n\x00é : \\"), "%end 1 1 1\n%exit\n%extended-output %0 0 : forged")
	f.Add([]byte("%begin 1 2 1\n"), "")
	f.Fuzz(func(t *testing.T, output []byte, shown string) {
		const tag = "1700000000 77 1"
		shown = strings.ReplaceAll(shown, "\r", "")
		if strings.Contains(shown, tag) {
			t.Skip("a program can't know the tag")
		}
		var streamed []byte
		var replies [][]string
		c := &controlClient{close: func() {}, done: make(chan struct{})}
		c.pending = []*call{{commandCount: 1, onReply: func(got [][]string, _ error) { replies = got }}}
		s := &stream{control: c, endMark: holder.NewEndMark("folder"), emit: func(frame api.Frame) {
			streamed = append(streamed, frame.(api.Output).Data...)
		}}
		c.listener.Store(new(s.handleNotification))
		c.read(strings.NewReader(asNotification(output) + "%begin " + tag + "\n" + shown + "\n%end " + tag + "\n" + asNotification([]byte("."))))

		assert.Equal(t, string(output)+".", string(streamed))
		assert.Equal(t, [][]string{strings.Split(shown, "\n")}, replies)
	})
}

func FuzzDrawScreen(f *testing.F) {
	f.Add("3 2 3 1 0 1 0 0 0 0", "\x1b[41mab \n\x1b[0m世 ")
	f.Add("80 1 0 0 0 0 1 1 4294967295 4294967295", "a\tb")
	f.Fuzz(func(t *testing.T, facts, text string) {
		rows := strings.Split(text, "\n")
		screen, err := drawScreen([][]string{{facts}, {strings.Repeat("1,", len(modes))}, rows, rows, rows, {`\033[`}})
		if err != nil {
			return
		}
		require.Positive(t, screen.Cols)
		assert.True(t, bytes.HasSuffix(screen.Data, []byte("\x1b[")), "the unfinished sequence must come last, so that later output completes it")
		for _, row := range rows {
			assert.Contains(t, string(screen.Data), strings.TrimRight(row, " "))
		}
	})
}

func FuzzWithoutPasteEnd(f *testing.F) {
	f.Add("a\x1b[20\x1b[201~1~b")
	f.Fuzz(func(t *testing.T, text string) {
		kept := withoutPasteEnd(text)
		assert.NotContains(t, kept, api.PasteEnd)
		if !strings.Contains(text, api.PasteEnd) {
			assert.Equal(t, text, kept)
		}
	})
}
