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
	// maxSentKeys is the longest input that is sent with send-keys. A paste buffer is faster for anything longer.
	maxSentKeys = 256
	// echoHeadStart is how long SendInput waits before it returns, while someone is watching. That also delays the
	// database commit that records the input. On a machine with few CPUs, that commit would slow the echo by a fifth.
	echoHeadStart = time.Millisecond
)

// SendInput implements runtime.Terminal.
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
	// Send the bytes as hex, because send-keys -l changes a final ; and can't send NUL.
	// The flags are one word, because each extra word slows tmux's parser.
	arguments := []byte("-Ht" + pane)
	for _, b := range []byte(input.Keys) {
		arguments = hex.AppendEncode(append(arguments, ' '), []byte{b})
	}
	return r.sendKeys(ctx, id, string(arguments))
}

func (r *Runtime) sendKeys(ctx context.Context, id, arguments string) error {
	return r.withControl(id, func(c *controlClient) error {
		commands := []string{"send-keys " + arguments}
		wasOutOfCopyMode := c.outOfCopyMode.Swap(true)
		if !wasOutOfCopyMode {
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

// quoteNames quotes key names with every byte in octal, so that tmux can't mistake a name for its own syntax.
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

// withoutPasteEnd removes each end-of-paste sequence, after which a program would take the rest of the text as keys.
// Removing one can join the bytes around it into another, so it checks after every byte.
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

// paste sends text through tmux's standard input. The text may be a password, and other users can read the arguments of a process.
func (r *Runtime) paste(ctx context.Context, id, text string, mode holder.PasteMode) error {
	s, err := r.reachableServer(id)
	if err != nil || text == "" {
		return err
	}
	if err := host.CheckLineLength(text, func() (bool, error) { return s.holder.AwaitRawMode(ctx) }); err != nil {
		return err
	}
	err = s.run(ctx, strings.NewReader(text), nil, holder.PasteCommand("input", mode)...)
	if err != nil && ctx.Err() == nil && !s.isRunning(ctx) {
		return runtime.ErrGone
	}
	return err
}

// ResizeSession implements runtime.Terminal.
func (r *Runtime) ResizeSession(ctx context.Context, id string, size api.Size) error {
	return r.withControl(id, func(c *controlClient) error {
		_, err := c.run(ctx, fmt.Sprintf("resize-window -t %s -x %d -y %d", pane, size.Cols, size.Rows))
		return err
	})
}
