package holder

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/worker/agent/desk"
	"github.com/andon/andon/internal/worker/site"
)

// pane is the tmux pane that the holder sits in, as a terminal agent's driver sees it.
type pane struct {
	site.Site
	local    *site.Local
	recorder *recorder
	tmux     []string // the start of an argv that reaches its server
	began    time.Time
}

func (p *pane) run(ctx context.Context, input string, command ...string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	ends, exit, err := p.local.StartPiped(site.Program{Argv: slices.Concat(p.tmux, command), Env: os.Environ(), Dir: "/"})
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

func (p *pane) Screen(ctx context.Context) (screen desk.Screen, _ error) {
	output, err := p.run(ctx, "", "display-message", "-p", "#{cursor_x} #{cursor_y} #{cursor_flag}", ";", "capture-pane", "-p", "-e")
	if err != nil {
		return screen, err
	}
	lines := strings.Split(strings.TrimSuffix(output, "\n"), "\n")
	screen = readRows(lines[1:])
	_, err = fmt.Sscan(lines[0], &screen.CursorX, &screen.CursorY, &screen.CursorVisible)
	return screen, err
}

func (p *pane) Paste(ctx context.Context, text string) error { return p.paste(ctx, text, "-p") }

func (p *pane) Write(ctx context.Context, text string) error { return p.paste(ctx, text) }

func (p *pane) paste(ctx context.Context, text string, flags ...string) error {
	if err := site.CheckLines(text, func() (bool, error) { return site.AwaitRaw(p.Site), nil }); err != nil {
		return err
	}
	command := []string{"load-buffer", "-b", "message", "-", ";", "copy-mode", "-q", ";", "paste-buffer", "-d", "-r", "-b", "message"}
	_, err := p.run(ctx, text, append(command, flags...)...)
	return err
}

func (p *pane) Press(ctx context.Context, key string) error {
	_, err := p.run(ctx, "", "copy-mode", "-q", ";", "send-keys", key)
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
