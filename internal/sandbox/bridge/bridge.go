// Package bridge connects a holder, which is the process in a session's tmux pane, to a sandbox. The bridge is a
// second process in that pane. It starts the sandbox, keeps the only connection to it, syncs its files, and
// forwards the holder's calls to the guest, which is the andon process inside the sandbox. It also copies the
// sandbox's console to its own terminal, so tmux keeps the screen for every runtime.
//
// Start with Run, which is the bridge process, and protocol.go. Client and Rescue run in the holder and the
// worker.
package bridge

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/andon/andon/internal/holder/host"
	"github.com/andon/andon/internal/sandbox/engine"
	"github.com/andon/andon/internal/sandbox/filesync"
	"github.com/andon/andon/internal/sandbox/guest"
	"github.com/andon/andon/internal/sandbox/resumable"
)

const (
	// listenerDescriptor is the file descriptor of the listening socket that the holder passes to the bridge.
	listenerDescriptor = 3
	// warnAfter is how long the connection may be down before the session shows a warning.
	warnAfter = 10 * time.Second
)

var errDisconnected = errors.New("the connection to the sandbox has dropped, and is being made again")

// bridge is the state of the bridge process.
type bridge struct {
	*guestClient
	terminal *terminal
	status   statusFeed

	cancelStart func()        // cancels the start
	started     chan struct{} // closed when the start has succeeded or failed
	filling     chan struct{} // closed when the first file sync begins

	connectionMu sync.Mutex
	connection   context.Context // ends when the current connection drops
}

// Run is the main function of the bridge process, for the sandbox whose plan is in the folder. It returns only if
// it can't begin. Otherwise the process runs until it is killed.
func Run(folder Folder, engines []*engine.Definition) error {
	plan, err := folder.Load()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(engines, func(definition *engine.Definition) bool { return definition.Name == plan.Runtime })
	if i < 0 {
		return fmt.Errorf("this andon has no runtime named %q", plan.Runtime)
	}
	sandboxes, err := engines[i].Restore(plan.Config)
	if err != nil {
		return err
	}
	socket := os.NewFile(listenerDescriptor, "socket")
	listener, err := net.FileListener(socket)
	err = errors.Join(err, socket.Close())
	if err != nil {
		return err
	}
	b := newBridge(newGuestClient(folder, plan, sandboxes))
	starting, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	b.cancelStart = giveUp
	go b.serve(listener)
	go b.answerCallouts()

	ended := make(chan error, 1)
	err = b.start(starting, ended)
	close(b.started)
	if err == nil {
		b.status.update(func(s *status) {
			s.Step = ""
			s.Ready = true
		})
		err = <-ended
	}
	b.status.update(func(s *status) {
		s.Step = ""
		s.Ended = err.Error()
	})
	b.streams.Close()
	// Keep running, so that the holder can still ask why the sandbox ended. The bridge ends with its terminal.
	select {}
}

func newBridge(client *guestClient) *bridge {
	return &bridge{guestClient: client, terminal: newTerminal(client), started: make(chan struct{}), filling: make(chan struct{})}
}

// start starts the sandbox, connects to it and prepares it. Later, ended receives the reason why the sandbox stopped.
func (b *bridge) start(ctx context.Context, ended chan<- error) error {
	reportStep := func(step string) { b.status.update(func(s *status) { s.Step = step }) }
	if err := b.engine.Start(ctx, b.plan.Sandbox, reportStep); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	connected := make(chan struct{})
	go func() {
		err := b.stayConnected(sync.OnceFunc(func() { close(connected) }))
		cancel(err)
		ended <- err
	}()
	if err := b.prepare(ctx); err != nil {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return err
	}
	select {
	case <-connected:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// prepare opens a new sandbox's terminal and copies the files in. Its calls wait for the first connection.
func (b *bridge) prepare(ctx context.Context) error {
	size, _ := host.Terminal{}.Size() // A job has no terminal.
	if _, err := b.call(ctx, guest.Call{Open: &guest.Open{TTY: b.plan.Sandbox.TTY, Size: size, Processes: b.plan.Sandbox.Processes, Core: b.plan.Core}}); err != nil {
		return err
	}
	if b.plan.Sandbox.TTY {
		go b.terminal.copyInput()
		go b.forwardResizes()
	}
	go b.forwardPort()
	close(b.filling)
	slow := time.AfterFunc(time.Second, func() { b.status.update(func(s *status) { s.Step = "Copying the worktree in" }) })
	defer slow.Stop()
	if err := b.sync(ctx, filesync.DepthTurn); err != nil {
		return fmt.Errorf("can't copy the worktree into the sandbox: %w", err)
	}
	if _, err := b.call(ctx, guest.Call{Write: &guest.Write{Path: filledFile}}); err != nil {
		return err
	}
	return b.folder.Set(FilesCopiedIn)
}

// forwardResizes keeps the sandbox's terminal the same size as the bridge's.
func (b *bridge) forwardResizes() {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	for {
		b.terminal.resize(context.Background())
		<-resized
	}
}

// stayConnected connects to the sandbox, and reconnects whenever the connection drops. It calls connected each
// time. It returns only when the sandbox has stopped, or if the first connection times out.
func (b *bridge) stayConnected(connected func()) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	// The first timer cancels a start that takes too long. After each dropped
	// connection, it is replaced by a timer that shows a warning.
	limit := time.AfterFunc(b.startTimeout(), cancel)
	for {
		var dropped <-chan error
		err := b.retryConnect(ctx, func(timeout time.Duration) (err error) {
			dropped, err = b.connect(ctx, timeout)
			return err
		})
		if err != nil {
			return err
		}
		limit.Stop()
		_ = b.folder.clear(Disconnected) // If this fails, input is refused with an explanation.
		b.status.update(func(s *status) {
			s.Disconnected = false
			s.Warning = ""
		})
		connected()

		why := <-dropped
		_ = b.folder.Set(Disconnected) // If this fails, input waits for the next connection.
		b.status.update(func(s *status) {
			s.Disconnected = true
			s.Drops++
		})
		limit = time.AfterFunc(warnAfter, func() {
			b.status.update(func(s *status) { s.Warning = fmt.Sprintf("%v: %v", errDisconnected, why) })
		})
	}
}

// connect opens a connection to the guest and attaches to the console. If either drops, both are closed, because a
// dead console can be detected only through the connection's pings.
func (b *bridge) connect(ctx context.Context, timeout time.Duration) (dropped <-chan error, _ error) {
	var conn *resumable.Connection
	var console engine.Console
	var opening errgroup.Group
	attaching, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var attachErr error
	opening.Go(func() error {
		console, attachErr = b.engine.Console(attaching, b.plan.Sandbox)
		return nil
	})
	opening.Go(func() (err error) {
		conn, err = b.dial(ctx, timeout)
		return err
	})
	dialErr := opening.Wait()
	if dialErr != nil || attachErr != nil {
		if attachErr == nil {
			console.Close()
		}
		if dialErr != nil {
			return nil, dialErr
		}
		conn.Close()
		return nil, attachErr
	}

	running, connection := errgroup.WithContext(ctx)
	context.AfterFunc(connection, func() {
		conn.Close()
		console.Close()
	})
	caughtUp := make(chan struct{})
	over := make(chan error, 1)
	running.Go(func() error { return b.transport.Run(conn) })
	running.Go(func() error { return b.terminal.copyOutput(connection, console, func() { close(caughtUp) }) })
	go func() { over <- running.Wait() }()
	silent := time.AfterFunc(callTimeout, func() { console.Close() })
	defer silent.Stop()
	select {
	case <-caughtUp:
		b.connectionMu.Lock()
		defer b.connectionMu.Unlock()
		b.connection = connection
		return over, nil
	case err := <-over:
		return nil, fmt.Errorf("the sandbox's console does not answer: %w", err)
	}
}

// whileConnected runs an operation that someone is waiting for. If the connection is down or drops, it returns
// errDisconnected instead of waiting for the next connection.
func (b *bridge) whileConnected(ctx context.Context, do func(context.Context) error) error {
	b.connectionMu.Lock()
	connection := b.connection
	b.connectionMu.Unlock()
	if connection == nil || connection.Err() != nil {
		return errDisconnected
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stop := context.AfterFunc(connection, cancel)
	defer stop()
	err := do(ctx)
	if err != nil && connection.Err() != nil {
		return errDisconnected
	}
	return err
}
