package soak_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e/harness"
)

// puppet returns a request for a session that runs the puppet outside git.
func (r *installation) puppet(flags ...string) api.NewSession {
	return api.NewSession{Repo: r.Home, Worktree: new(false), Command: append([]string{harness.PuppetPath(r.t)}, flags...)}
}

const wordsPerStep = 3

// typingLoad returns a load that types numbered words. Its steps alternate between the WebSocket and plain requests.
// A word that was not acknowledged may or may not have been typed, so the load continues with the next word.
func (r *installation) typingLoad(at placement) *load {
	file := r.Path("typed-" + at.name)
	s, _ := r.open(at, r.puppet("-echo", "-record", file))
	s.AwaitOutput("ready")
	var acknowledged []string
	sent := 0
	return &load{
		name: "typing, " + at.name,
		step: func(ctx context.Context, n int) error {
			keyboard := r.Client.Keyboard(s.ID)
			defer keyboard.Close()
			send := keyboard.Type
			if n%2 == 0 {
				send = func(ctx context.Context, input api.Input) error { return r.Client.Input(ctx, s.ID, input) }
			}
			goal := len(acknowledged) + wordsPerStep
			for len(acknowledged) < goal {
				sent++
				word := fmt.Sprint("é", sent)
				if err := send(ctx, api.Input{Keys: word + "\r"}); err == nil {
					acknowledged = append(acknowledged, word)
				} else if !isRetryable(err) && !api.HasCode(err, api.ErrInputUncertain.Code) || ctx.Err() != nil {
					return err
				}
				time.Sleep(40 * time.Millisecond)
			}
			return nil
		},
		audit: func(t *testing.T) {
			t.Helper()
			recording := s.AwaitOutput(acknowledged[len(acknowledged)-1] + "\r\n")
			typed := r.ReadFile(file)
			requireSame(t, "ready\r\n"+strings.ReplaceAll(typed, "\r", "\r\n"), recording)

			words := strings.Fields(typed)
			assert.Len(t, slices.Compact(slices.Sorted(slices.Values(words))), len(words), "words that were typed once")
			rest := words
			for _, word := range acknowledged {
				at := slices.Index(rest, word)
				require.GreaterOrEqual(t, at, 0, "%s is lost, or out of order", word)
				rest = rest[at+1:]
			}
			audits := len(slices.DeleteFunc(harness.Payloads[api.InputSent](s), func(sent api.InputSent) bool { return sent.Failed != "" }))
			assert.GreaterOrEqual(t, audits, len(acknowledged))
			assert.LessOrEqual(t, audits, len(words))
		},
	}
}

// requireSame is require.Equal for texts that are too long to print.
func requireSame(t *testing.T, want, got string) {
	t.Helper()
	same := 0
	for same < min(len(want), len(got)) && want[same] == got[same] {
		same++
	}
	near := func(text string) string { return text[max(same-100, 0):min(same+100, len(text))] }
	require.Equal(t, near(want), near(got), "near byte %d", same)
}

const (
	lineFormat   = "line %d é世界🙂\r\n"
	bytesPerView = 1000
)

var lineNumber = regexp.MustCompile(`line (\d+) `)

func lines(first, last int) string {
	var text strings.Builder
	for n := first; n <= last; n++ {
		fmt.Fprintf(&text, lineFormat, n)
	}
	return text.String()
}

// viewingLoad returns a load that watches a program that prints numbered lines without stopping,
// even while its holder is the only process of Andon that is running.
func (r *installation) viewingLoad(at placement) *load {
	s, _ := r.open(at, r.puppet("-lines", "1000000000", "-pace", "10ms", "-wide"))
	lastSeen := 0
	return &load{
		name: "watching, " + at.name,
		step: func(ctx context.Context, _ int) error {
			for ctx.Err() == nil {
				output, err := r.view(ctx, s.ID)
				if err != nil && !client.Temporary(err) {
					return err
				}
				if found := lineNumber.FindStringSubmatch(output); found != nil {
					first, _ := strconv.Atoi(found[1])
					last := first + strings.Count(output, "\n")
					if !strings.Contains(lines(first-1, last+1), output) {
						return fmt.Errorf("the stream has a gap or a repeat: %q", output)
					}
					lastSeen = last - 2
				}
				if len(output) >= bytesPerView {
					break
				}
				time.Sleep(20 * time.Millisecond)
			}
			return ctx.Err()
		},
		audit: func(t *testing.T) {
			t.Helper()
			s.Stop()
			recording := s.Output()
			count := strings.Count(recording, "\n") - 1
			assert.GreaterOrEqual(t, count, lastSeen)
			requireSame(t, ("ready\r\n" + lines(1, count+1))[:len(recording)], recording)
			t.Logf("%d bytes recorded", len(recording))
		},
	}
}

// view connects to a session's stream once, and returns the output that followed the latest screen.
func (r *installation) view(ctx context.Context, id string) (output string, _ error) {
	for frame, err := range r.Client.Stream(ctx, id) {
		switch frame := frame.(type) {
		case api.Screen:
			output = ""
		case api.Output:
			output += string(frame.Data)
		case api.Exit:
			err = fmt.Errorf("session %s ended", id)
		}
		if err != nil || len(output) >= bytesPerView {
			return output, err
		}
	}
	return output, nil
}
