// Package bridge joins a holder to a sandbox. The bridge is a process in the holder's
// terminal: it makes the box, keeps the one connection to it, copies its files, and
// passes the holder's calls on to its guest. tmux thus keeps the screen for every runtime.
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
	// listenerDescriptor is the socket that the holder has made for us.
	listenerDescriptor = 3
	// worryAfter is how long a connection may be down before the session says so.
	worryAfter = 10 * time.Second
)

var errCut = errors.New("the connection to the sandbox has dropped, and is being made again")

type bridge struct {
	*terminal
	news

	giveUp  func()        // ends a start
	started chan struct{} // closed once the start is over, either way
	filling chan struct{} // closed once the files are on their way in

	connectionMu sync.Mutex
	connection   context.Context // ends when the present one drops
}

// Run is the bridge of the box in a folder. It lasts until it is killed, or the box has ended.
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
	b := &bridge{terminal: newTerminal(newReach(folder, plan, sandboxes)), started: make(chan struct{}), filling: make(chan struct{})}
	starting, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	b.giveUp = giveUp
	go b.serve(listener)
	go b.answerCallouts()

	ended := make(chan error, 1)
	err = b.start(starting, ended)
	close(b.started)
	if err == nil {
		b.tell(func(s *standing) { s.Step, s.Ready = "", true })
		err = <-ended
	}
	b.tell(func(s *standing) { s.Step, s.Ended = "", err.Error() })
	b.streams.Close()
	select {} // The holder has yet to hear why, and our terminal's end is ours.
}

func (b *bridge) start(ctx context.Context, ended chan<- error) error {
	if err := b.sandboxes.Start(ctx, b.plan.Box, func(step string) { b.tell(func(s *standing) { s.Step = step }) }); err != nil {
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
	if err := b.furnish(ctx); err != nil {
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

// furnish gives a new box its terminal and its files. The calls wait for the first connection.
func (b *bridge) furnish(ctx context.Context) error {
	size, _ := host.Terminal{}.Size() // A job has none.
	if _, err := b.call(ctx, guest.Call{Open: &guest.Open{TTY: b.plan.Box.TTY, Size: size, Processes: b.plan.Box.Processes, Core: b.plan.Core}}); err != nil {
		return err
	}
	if b.plan.Box.TTY {
		go b.copyInput()
		go b.followSize()
	}
	go b.forwardPort()
	close(b.filling)
	slow := time.AfterFunc(time.Second, func() { b.tell(func(s *standing) { s.Step = "Copying the worktree in" }) })
	defer slow.Stop()
	if err := b.sync(ctx, filesync.Turn); err != nil {
		return fmt.Errorf("can't copy the worktree into the sandbox: %w", err)
	}
	if _, err := b.call(ctx, guest.Call{Write: &guest.Write{Path: filledMark}}); err != nil {
		return err
	}
	return b.folder.Note(Filled)
}

func (b *bridge) followSize() {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	for {
		b.resize(context.Background())
		<-resized
	}
}

// stayConnected returns only once the box has ended, or has not answered from the start.
func (b *bridge) stayConnected(connected func()) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	limit := time.AfterFunc(b.startLimit(), cancel)
	for {
		var dropped <-chan error
		err := b.persist(ctx, func(patience time.Duration) (err error) {
			dropped, err = b.connect(ctx, patience)
			return err
		})
		if err != nil {
			return err
		}
		limit.Stop()
		_ = b.folder.forget(Cut) // At worst input is refused, with a reason.
		b.tell(func(s *standing) { s.Cut, s.Trouble = false, "" })
		connected()

		why := <-dropped
		_ = b.folder.Note(Cut) // At worst input waits for the next connection.
		b.tell(func(s *standing) { s.Cut, s.Drops = true, s.Drops+1 })
		limit = time.AfterFunc(worryAfter, func() { b.tell(func(s *standing) { s.Trouble = fmt.Sprintf("%v: %v", errCut, why) }) })
	}
}

// connect opens the link and the console. They drop together, since a silent link is all that shows a dead console.
func (b *bridge) connect(ctx context.Context, patience time.Duration) (dropped <-chan error, _ error) {
	var conn *resumable.Connection
	var console engine.Console
	var opening errgroup.Group
	attaching, cancel := context.WithTimeout(ctx, lastPatience)
	defer cancel()
	var attachErr error
	opening.Go(func() error {
		console, attachErr = b.sandboxes.Console(attaching, b.plan.Box)
		return nil
	})
	opening.Go(func() (err error) {
		conn, err = b.dial(ctx, patience)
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

	carrying, connection := errgroup.WithContext(ctx)
	context.AfterFunc(connection, func() {
		conn.Close()
		console.Close()
	})
	inStep, over := make(chan struct{}), make(chan error, 1)
	carrying.Go(func() error { return b.caller.Carry(conn) })
	carrying.Go(func() error { return b.follow(connection, console, func() { close(inStep) }) })
	go func() { over <- carrying.Wait() }()
	silent := time.AfterFunc(lastPatience, func() { console.Close() })
	defer silent.Stop()
	select {
	case <-inStep:
		b.connectionMu.Lock()
		defer b.connectionMu.Unlock()
		b.connection = connection
		return over, nil
	case err := <-over:
		return nil, fmt.Errorf("the sandbox's console does not answer: %w", err)
	}
}

// whileConnected runs what someone is waiting on, and so must not wait out an outage.
func (b *bridge) whileConnected(ctx context.Context, do func(context.Context) error) error {
	b.connectionMu.Lock()
	connection := b.connection
	b.connectionMu.Unlock()
	if connection == nil || connection.Err() != nil {
		return errCut
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(connection, cancel)()
	err := do(ctx)
	if err != nil && connection.Err() != nil {
		return errCut
	}
	return err
}
