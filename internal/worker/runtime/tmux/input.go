package tmux

import (
	"context"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder"
	"github.com/andon/andon/internal/holder/host"
	"github.com/andon/andon/internal/worker/runtime"
)

const (
	// maxSentKeys is the most bytes that go as keys. Past it, a buffer is faster.
	maxSentKeys = 256
	// echoHeadStart holds back our answer while someone watches, and so the audit's
	// commit, which on a machine with few cores would slow the echo by a fifth.
	echoHeadStart = time.Millisecond
)

func (r *Runtime) SendInput(ctx context.Context, id string, input api.Input) error {
	switch {
	case input.Mode == api.InputSignal:
		return r.withHolder(id, func(h holder.Client) error { return h.Signal(ctx, input.Keys) })
	case input.Mode == api.InputKeys:
		return r.sendKeys(ctx, id, "-t"+pane+" --"+quoteNames(input.KeyNames()))
	case input.Mode == api.InputPaste:
		// Only tmux knows whether the program asked for brackets.
		return r.paste(ctx, id, withoutPasteEnd(input.Keys), holder.PasteBracketed)
	case len(input.Keys) > maxSentKeys:
		return r.paste(ctx, id, input.Keys, holder.PastePlain)
	}
	// As hex, because send-keys -l alters a final ; and can't carry NUL. Each further word would slow tmux's parser.
	arguments := []byte("-Ht" + pane)
	for _, b := range []byte(input.Keys) {
		arguments = hex.AppendEncode(append(arguments, ' '), []byte{b})
	}
	return r.sendKeys(ctx, id, string(arguments))
}

func (r *Runtime) sendKeys(ctx context.Context, id, arguments string) error {
	return r.withControl(id, func(c *controlClient) error {
		commands := []string{"send-keys " + arguments}
		if !c.outOfCopyMode.Swap(true) {
			// Copy mode would swallow the keys.
			commands = append([]string{"copy-mode -q -t " + pane}, commands...)
		}
		var pause time.Duration
		if c.listener.Load() != nil {
			pause = echoHeadStart
		}
		_, err := c.runAfter(ctx, pause, commands...)
		return err
	})
}

// quoteNames writes every byte in octal, so that no name is taken for tmux's syntax.
func quoteNames(names []string) string {
	var quoted strings.Builder
	for _, name := range names {
		quoted.WriteString(` "`)
		for _, b := range []byte(name) {
			fmt.Fprintf(&quoted, `\%03o`, b)
		}
		quoted.WriteString(`"`)
	}
	return quoted.String()
}

// withoutPasteEnd keeps the rest of a paste from being taken as keys. Taking a
// marker out can join another, so it looks again after each byte.
func withoutPasteEnd(text string) string {
	kept := make([]byte, 0, len(text))
	for _, b := range []byte(text) {
		kept = append(kept, b)
		if start := len(kept) - len(api.PasteEnd); start >= 0 && string(kept[start:]) == api.PasteEnd {
			kept = kept[:start]
		}
	}
	return string(kept)
}

// paste sends text through tmux's standard input: it may be a password, and an argv is public.
func (r *Runtime) paste(ctx context.Context, id, text string, mode holder.PasteMode) error {
	s, err := r.reachableServer(id)
	if err != nil || text == "" {
		return err
	}
	if err := host.CheckLineLength(text, func() (bool, error) { return s.holder.AwaitRawMode(ctx) }); err != nil {
		return err
	}
	err = s.run(ctx, strings.NewReader(text), nil, holder.PasteCommand("input", mode)...)
	if err != nil && ctx.Err() == nil && s.run(ctx, nil, nil, "has-session") != nil {
		return runtime.ErrGone
	}
	return err
}
