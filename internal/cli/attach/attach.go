// Package attach joins the user's terminal to a session's.
package attach

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

const (
	maxCells    = 1000                  // the most columns or rows that the core accepts
	resizePause = 50 * time.Millisecond // a dragged window sends many signals, and each resize redraws
	typeAhead   = 4096                  // reads of the keyboard that can wait for the core
	flushLimit  = 2 * time.Second       // how long a detach waits for keys still on their way
)

// ErrDetached says that the user left, and the session goes on.
var ErrDetached = errors.New("detached")

// TerminalSize fails unless both stdin and stdout are a terminal.
func TerminalSize() (api.Size, error) {
	cols, rows, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || !term.IsTerminal(int(os.Stdin.Fd())) {
		return api.Size{}, errors.New("attaching needs a terminal\nin a script, use `andon send ID TEXT` and `andon logs ID --recording raw`")
	}
	if cols == 0 || rows == 0 { // a serial line, or a terminal that nobody sized
		return api.Size{Cols: api.DefaultCols, Rows: api.DefaultRows}, nil
	}
	return api.Size{Cols: min(cols, maxCells), Rows: min(rows, maxCells)}, nil
}

// Run shows a session and types into it, through any restart of the core. It
// gives nil when the session has ended, and leaves the terminal as it found it.
func Run(ctx context.Context, core *client.Client, session api.Session) error {
	size, err := TerminalSize()
	if err != nil {
		return err
	}
	cooked, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return fmt.Errorf("can't take over the terminal: %w", err)
	}
	defer term.Restore(int(os.Stdin.Fd()), cooked) //nolint:errcheck // it fails only if the terminal is gone

	title := session.ID + " (Ctrl-] d detaches)"
	if !session.Can(api.CanInput) {
		title += ", read-only"
	}
	l := link{core: core, session: session, screen: openScreen(os.Stdout, title, size.Rows)}
	defer l.screen.close()

	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	typed := make(chan api.Input, typeAhead)
	go func() {
		readKeyboard(os.Stdin, typed, l.screen.clipboard)
		close(typed)
		time.AfterFunc(flushLimit, func() { end(ErrDetached) })
	}()
	l.claimSize(ctx)
	go func() { end(l.forward(ctx, typed)) }()
	return l.watch(ctx)
}

// link is one attachment.
type link struct {
	core    *client.Client
	session api.Session
	screen  *screen                  // only watch draws the session on it
	size    atomic.Pointer[api.Size] // the session's, as last seen
}

// watch draws the session until it ends, and reconnects whenever that is worth it.
func (l *link) watch(ctx context.Context) error {
	for {
		exited, err := l.watchOnce(ctx)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case exited, err != nil && !client.Temporary(err):
			return err
		case err != nil:
			l.screen.banner("andon: reconnecting; Ctrl-] d detaches")
		}
		pause(ctx, client.RetryPause)
	}
}

func (l *link) watchOnce(ctx context.Context) (exited bool, _ error) {
	for frame, err := range l.core.Stream(ctx, l.session.ID) {
		switch frame := frame.(type) {
		case nil:
			return false, err
		case api.Screen:
			l.size.Store(&frame.Size)
			l.screen.replace(frame.Data)
		case api.Output:
			_, _ = l.screen.Write(frame.Data)
		case api.Exit:
			return true, nil
		}
	}
	return false, nil
}

// forward sends keys and sizes one request at a time, which keeps them in order.
func (l *link) forward(ctx context.Context, typed <-chan api.Input) error {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	keys := l.core.Keyboard(l.session.ID)
	defer keys.Close()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-resized:
			pause(ctx, resizePause)
			l.claimSize(ctx)
		case first, open := <-typed:
			if !open {
				return ErrDetached
			}
			l.claimSize(ctx)
			if err := l.sendAll(ctx, keys, first, typed); err != nil {
				return err
			}
		}
	}
}

// claimSize makes the session fit this terminal: the viewer that typed last sets the size.
func (l *link) claimSize(ctx context.Context) {
	size, err := TerminalSize()
	if seen := l.size.Load(); err != nil || !l.session.Can(api.CanResize) || seen != nil && *seen == size {
		return
	}
	if l.core.Resize(ctx, l.session.ID, size) == nil { // if not, the next key tries again
		l.size.Store(&size)
	}
}

// sendAll sends what has been typed so far. If the core can't tell whether an input
// arrived, the keys behind it are dropped, because a command with a gap in it is another command.
func (l *link) sendAll(ctx context.Context, keys *client.Keyboard, first api.Input, typed <-chan api.Input) error {
	for _, input := range gather(first, typed) {
		err := l.send(ctx, keys, input)
		if api.HasCode(err, api.ErrInputUncertain.Code) {
			for range len(typed) {
				<-typed
			}
			l.screen.banner("\aandon: your last keys may not have arrived")
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// send holds keys while the core is away, because a command with a gap in it is another command.
func (l *link) send(ctx context.Context, keys *client.Keyboard, input api.Input) error {
	if !l.session.Can(api.CanInput) {
		return nil
	}
	ctx = client.WithNonce(ctx, rand.Text())
	for {
		err := keys.Type(ctx, input)
		if err == nil || api.HasCode(err, api.CodeSessionEnded) { // the stream will say so too
			return nil
		}
		if !client.Temporary(err) || ctx.Err() != nil {
			return err
		}
		pause(ctx, client.RetryPause)
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
