package holder

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/holder/host"
)

// Pane is where tmux has the holder. Someone who attaches to tmux itself can open others.
const Pane = "%0"

// PasteCommand gives the arguments with which tmux types its standard input into the pane, byte for
// byte, by way of a buffer. If bracketed, it adds the brackets that the program has asked for.
func PasteCommand(buffer string, bracketed bool) []string {
	paste := "paste-buffer -d -r -b " + buffer + " -t " + Pane
	if bracketed {
		paste += " -p"
	}
	return []string{
		"load-buffer", "-b", buffer, "-", ";",
		// In copy mode, tmux would leave the brackets out.
		"copy-mode", "-q", "-t", Pane, ";",
		// From 3.7, which also brought this format, tmux spells control characters out unless told -S. Before, it refuses that.
		"if-shell", "-F", "-t", Pane, "#{==:#{bracket_paste_flag},}", paste, paste + " -S",
	}
}

// pane is the tmux pane that the holder sits in, as a terminal agent's driver sees it.
type pane struct {
	host.Host
	local    *host.Local
	recorder *recorder
	tmux     []string // the start of an argv that reaches its server
	began    time.Time
}

func (p *pane) run(ctx context.Context, input string, command ...string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	ends, exit, err := p.local.StartPiped(host.Program{Argv: slices.Concat(p.tmux, command), Env: os.Environ(), Dir: "/"})
	if err != nil {
		return "", err
	}
	defer ends.Close()
	go func() {
		_, _ = io.WriteString(ends.Stdin, input) // If tmux stops reading, its exit code tells.
		ends.Stdin.Close()
	}()
	output, err := io.ReadAll(io.MultiReader(ends.Stdout, ends.Stderr))
	if code := (<-exit).Code; code != 0 {
		return "", fmt.Errorf("tmux exited with %d: %s", code, output)
	}
	return string(output), err
}

func (p *pane) Screen(ctx context.Context) (screen agent.Screen, _ error) {
	output, err := p.run(ctx, "", "display-message", "-p", "-t", Pane, "#{cursor_x} #{cursor_y} #{cursor_flag}", ";", "capture-pane", "-p", "-e", "-t", Pane)
	if err != nil {
		return screen, err
	}
	lines := strings.Split(strings.TrimSuffix(output, "\n"), "\n")
	screen = readRows(lines[1:])
	_, err = fmt.Sscan(lines[0], &screen.CursorX, &screen.CursorY, &screen.CursorVisible)
	return screen, err
}

func (p *pane) Paste(ctx context.Context, text string) error { return p.paste(ctx, text, true) }

func (p *pane) Write(ctx context.Context, text string) error { return p.paste(ctx, text, false) }

func (p *pane) paste(ctx context.Context, text string, bracketed bool) error {
	if err := host.CheckLines(text, func() (bool, error) { return host.AwaitRaw(p.Host), nil }); err != nil {
		return err
	}
	_, err := p.run(ctx, text, PasteCommand("message", bracketed)...)
	return err
}

func (p *pane) Press(ctx context.Context, key string) error {
	_, err := p.run(ctx, "", "copy-mode", "-q", "-t", Pane, ";", "send-keys", "-t", Pane, key)
	return err
}

func (p *pane) Printed() <-chan struct{} { return p.recorder.printed }

// LastOutput leaves out what the repo's setup printed.
func (p *pane) LastOutput() time.Time {
	if last := p.recorder.lastOutput(); last.After(p.began) {
		return last
	}
	return time.Time{}
}

func (p *pane) Brackets() bool { return p.recorder.brackets.on.Load() }
