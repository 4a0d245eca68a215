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

// Pane is the id of the tmux pane that the holder runs in. A user who attaches to tmux directly can open other panes.
const Pane = "%0"

// PasteMode says whether pasted text is wrapped in the escape sequences of a bracketed paste.
type PasteMode int

// The paste modes.
const (
	// PastePlain sends only the text.
	PastePlain PasteMode = iota
	// PasteBracketed adds the brackets if the program has asked for them.
	PasteBracketed
)

// PasteCommand returns the tmux arguments that type tmux's standard input into the pane,
// byte for byte. The text passes through the named tmux buffer.
func PasteCommand(buffer string, mode PasteMode) []string {
	paste := "paste-buffer -d -r -b " + buffer + " -t " + Pane
	if mode == PasteBracketed {
		paste += " -p"
	}
	return []string{
		"load-buffer", "-b", buffer, "-", ";",
		// Leave copy mode, in which tmux would omit the brackets.
		"copy-mode", "-q", "-t", Pane, ";",
		// tmux 3.7 and later escape control characters unless they get -S, which earlier versions reject.
		// The format bracket_paste_flag is also new in 3.7, so it tells the versions apart.
		"if-shell", "-F", "-t", Pane, "#{==:#{bracket_paste_flag},}", paste, paste + " -S",
	}
}

// pane is the holder's tmux pane. It implements agent.Terminal, for the driver of an agent that runs in the terminal.
type pane struct {
	host.Host
	local    *host.Local // runs tmux, even if the agent is in a sandbox
	recorder *recorder
	tmuxArgv []string
	started  time.Time // when the agent was started
}

// tmux runs a tmux command, and returns its output. It can't use os/exec, because host.Local reaps every child.
func (p *pane) tmux(ctx context.Context, stdin string, command ...string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	pipes, exit, err := p.local.StartPiped(host.Program{Argv: slices.Concat(p.tmuxArgv, command), Env: os.Environ(), Dir: "/"})
	if err != nil {
		return "", err
	}
	defer pipes.Close()
	go func() {
		_, _ = io.WriteString(pipes.Stdin, stdin) // If tmux stops reading, its exit code shows the failure.
		pipes.Stdin.Close()
	}()
	output, err := io.ReadAll(io.MultiReader(pipes.Stdout, pipes.Stderr))
	status := <-exit
	if status.Code != 0 {
		return "", fmt.Errorf("tmux exited with %d: %s", status.Code, output)
	}
	return string(output), err
}

func (p *pane) Screen(ctx context.Context) (agent.Screen, error) {
	output, err := p.tmux(ctx, "",
		"display-message", "-p", "-t", Pane, "#{cursor_x} #{cursor_y} #{cursor_flag}", ";",
		"capture-pane", "-p", "-e", "-t", Pane)
	if err != nil {
		return agent.Screen{}, err
	}
	lines := strings.Split(strings.TrimSuffix(output, "\n"), "\n")
	screen := parseRows(lines[1:])
	_, err = fmt.Sscan(lines[0], &screen.CursorX, &screen.CursorY, &screen.CursorVisible)
	return screen, err
}

func (p *pane) Paste(ctx context.Context, text string) error {
	return p.paste(ctx, text, PasteBracketed)
}

func (p *pane) Write(ctx context.Context, text string) error { return p.paste(ctx, text, PastePlain) }

func (p *pane) paste(ctx context.Context, text string, mode PasteMode) error {
	isRaw := func() (bool, error) { return host.AwaitRaw(p.Host), nil }
	if err := host.CheckLineLength(text, isRaw); err != nil {
		return err
	}
	_, err := p.tmux(ctx, text, PasteCommand("message", mode)...)
	return err
}

func (p *pane) Press(ctx context.Context, key string) error {
	_, err := p.tmux(ctx, "", "copy-mode", "-q", "-t", Pane, ";", "send-keys", "-t", Pane, key)
	return err
}

func (p *pane) Printed() <-chan struct{} { return p.recorder.printed }

// LastOutput returns when the agent last printed something. It ignores the output of the repo's setup.
func (p *pane) LastOutput() time.Time {
	if last := p.recorder.lastOutput(); last.After(p.started) {
		return last
	}
	return time.Time{}
}

func (p *pane) Brackets() bool { return p.recorder.bracketedPaste.enabled.Load() }
