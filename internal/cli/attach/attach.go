// Package attach connects the user's terminal to a session's terminal, for `andon attach`. It runs in the CLI.
// Start at Run: keyboard.go reads what the user types, and filter.go decides which output may reach the screen.
package attach

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/lib/retry"
)

const (
	maxCells     = 1000                  // the most columns or rows that the core accepts
	resizeDelay  = 50 * time.Millisecond // a dragged window sends many signals, and each resize redraws
	typeAhead    = 4096                  // how many reads of the keyboard can wait for the core
	flushTimeout = 2 * time.Second       // how long a detach waits for keys that are still being sent
)

const codeNoTerminal = "no_terminal"

// ErrDetached means that the user detached, and the session is still running.
var ErrDetached = errors.New("detached")

// TerminalSize returns the size of the user's terminal. It fails unless both stdin and stdout are a terminal.
func TerminalSize() (api.Size, error) {
	cols, rows, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || !term.IsTerminal(int(os.Stdin.Fd())) {
		return api.Size{}, api.Invalid(codeNoTerminal, "attaching needs a terminal").
			WithHint("in a script, use `andon send ID TEXT` and `andon logs ID --recording raw`")
	}
	if cols == 0 || rows == 0 { // a serial line, or a terminal that nobody sized
		return api.Size{Cols: api.DefaultCols, Rows: api.DefaultRows}, nil
	}
	return api.Size{Cols: min(cols, maxCells), Rows: min(rows, maxCells)}, nil
}

// Run shows a session and types into it, through any restart of the core. It returns nil when the session has
// ended, and restores the terminal's modes before it returns.
func Run(ctx context.Context, core *client.Client, session api.Session) error {
	size, err := TerminalSize()
	if err != nil {
		return err
	}
	original, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return api.Failure(codeNoTerminal, "can't take over the terminal: %w", err)
	}
	defer term.Restore(int(os.Stdin.Fd()), original) //nolint:errcheck // it fails only if the terminal is gone

	title := session.ID + " (Ctrl-] d detaches)"
	if !session.Can(api.CanInput) {
		title += ", read-only"
	}
	a := attachment{core: core, session: session, screen: openScreen(os.Stdout, title, size.Rows)}
	defer a.screen.close()

	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	typed := make(chan api.Input, typeAhead)
	go func() {
		readKeyboard(os.Stdin, typed, a.screen.clipboard)
		close(typed)
		time.AfterFunc(flushTimeout, func() { end(ErrDetached) })
	}()
	a.resizeSession(ctx)
	go func() { end(a.sendKeysAndSizes(ctx, typed)) }()
	return a.watch(ctx)
}

// attachment is the connection of this terminal to one session.
type attachment struct {
	core    *client.Client
	session api.Session
	screen  *screen                  // Only watch draws the session's output on it.
	size    atomic.Pointer[api.Size] // the session's last known size
}

// watch draws the session until it ends, and reconnects after temporary errors.
func (a *attachment) watch(ctx context.Context) error {
	for {
		exited, err := a.watchOnce(ctx)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case exited, err != nil && !client.Temporary(err):
			return err
		case err != nil:
			a.screen.banner("andon: reconnecting; Ctrl-] d detaches")
		}
		retry.Sleep(ctx, client.RetryPause)
	}
}

func (a *attachment) watchOnce(ctx context.Context) (exited bool, _ error) {
	for frame, err := range a.core.Stream(ctx, a.session.ID) {
		switch frame := frame.(type) {
		case nil:
			return false, err
		case api.Screen:
			a.size.Store(&frame.Size)
			a.screen.replace(frame.Data)
		case api.Output:
			_, _ = a.screen.Write(frame.Data)
		case api.Exit:
			return true, nil
		}
	}
	return false, nil
}

// sendKeysAndSizes sends keys and sizes one request at a time, which keeps them in order.
func (a *attachment) sendKeysAndSizes(ctx context.Context, typed <-chan api.Input) error {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	keys := a.core.Keyboard(a.session.ID)
	defer keys.Close()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-resized:
			retry.Sleep(ctx, resizeDelay)
			a.resizeSession(ctx)
		case first, open := <-typed:
			if !open {
				return ErrDetached
			}
			a.resizeSession(ctx)
			if err := a.sendAll(ctx, keys, first, typed); err != nil {
				return err
			}
		}
	}
}

// resizeSession resizes the session to fit this terminal. It is called before input is sent, so if several terminals
// are attached, the one that typed last sets the size.
func (a *attachment) resizeSession(ctx context.Context) {
	size, err := TerminalSize()
	if err != nil || !a.session.Can(api.CanResize) {
		return
	}
	if current := a.size.Load(); current != nil && *current == size {
		return
	}
	if err := a.core.Resize(ctx, a.session.ID, size); err == nil { // After a failure, the next key tries again.
		a.size.Store(&size)
	}
}

// sendAll sends what has been typed so far. If the core does not know whether an input arrived, the keys after it
// are dropped, because a command with a part missing could do something else.
func (a *attachment) sendAll(ctx context.Context, keys *client.Keyboard, first api.Input, typed <-chan api.Input) error {
	for _, input := range batchInputs(first, typed) {
		err := a.send(ctx, keys, input)
		if api.HasCode(err, api.ErrInputUncertain.Code) {
			for range len(typed) {
				<-typed
			}
			a.screen.banner("\aandon: your last keys may not have arrived")
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// send retries while the core is unavailable, so that no key is skipped.
func (a *attachment) send(ctx context.Context, keys *client.Keyboard, input api.Input) error {
	if !a.session.Can(api.CanInput) {
		return nil
	}
	ctx = client.WithNonce(ctx, rand.Text())
	for {
		err := keys.Type(ctx, input)
		if err == nil || api.HasCode(err, api.CodeSessionEnded) { // The stream reports the end too.
			return nil
		}
		if !client.Temporary(err) || ctx.Err() != nil {
			return err
		}
		retry.Sleep(ctx, client.RetryPause)
	}
}
