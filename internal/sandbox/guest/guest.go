// Package guest is the andon process inside a sandbox. It runs a session's programs on its own
// terminal, copies that terminal to the sandbox's console, and answers the calls of the bridge,
// which is the process outside the sandbox that connects it to the session.
//
// Start with protocol.go, which the bridge imports too, and then Run.
package guest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hashicorp/yamux"
	"golang.org/x/sys/unix"

	"github.com/andon/andon/internal/holder/host"
	"github.com/andon/andon/internal/lib/retry"
	"github.com/andon/andon/internal/sandbox/engine"
	"github.com/andon/andon/internal/sandbox/filesync"
	"github.com/andon/andon/internal/sandbox/resumable"
)

// RelayedSignals are the signals that the guest forwards to the foreground job.
var RelayedSignals = []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2}

// dialTimeout is long enough for a guest that has only just been started.
const dialTimeout = 30 * time.Second

type guest struct {
	*host.Local
	console    *console
	flush      func()       // makes all writes durable
	limitKills atomic.Int64 // how many times limitProcesses has killed the programs
	bridge     atomic.Pointer[yamux.Session]
}

// RunIfAsked turns this process into the guest, or into a connection to the guest, if it was started as one. In
// that case it does not return.
func RunIfAsked() {
	var err error
	switch {
	case len(os.Args) == 2 && os.Args[1] == engine.GuestArgument:
		err = runOnSocket()
	case len(os.Args) == 2 && os.Args[1] == engine.DialArgument:
		err = dial()
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "andon:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func listen(socket string) (net.Listener, error) {
	// A sandbox keeps its files when it stops, so an old socket may exist.
	if err := os.RemoveAll(socket); err != nil {
		return nil, err
	}
	return net.Listen("unix", socket)
}

func runOnSocket() error {
	listener, err := listen(bridgeSocket)
	if err != nil {
		return err
	}
	// A container's writes outlive it, so there is nothing to flush.
	return Run(func() (io.ReadWriteCloser, error) { return listener.Accept() }, func() {})
}

// dial connects this process's input and output to the guest's socket.
func dial() error {
	const interval = 2 * time.Millisecond
	deadline := time.Now().Add(dialTimeout)
	isTemporary := func(error) bool { return time.Now().Before(deadline) }
	var conn net.Conn
	err := retry.Policy{First: interval, Max: interval}.Do(context.Background(), isTemporary, func() (err error) {
		conn, err = net.Dial("unix", bridgeSocket)
		return err
	})
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(conn, os.Stdin) // This ends when the bridge has gone. Closing tells the guest.
		conn.Close()
	}()
	_, _ = io.Copy(os.Stdout, conn)
	return nil
}

// Run is the guest's main function. The console is this process's input and output, and accept returns each
// connection from the bridge. flush must make all writes survive a sudden end of the sandbox. Run returns only if
// it fails.
func Run(accept func() (io.ReadWriteCloser, error), flush func()) (err error) {
	g := &guest{flush: flush}
	g.console, err = newConsole()
	if err != nil {
		return fmt.Errorf("make a terminal: %w", err)
	}
	g.Local, err = host.NewLocal(g.console.terminal, "")
	if err != nil {
		return err
	}
	if err := makeFolders(); err != nil {
		return err
	}
	controller, err := listen(controllerSocket)
	if err != nil {
		return err
	}
	go g.forwardCallouts(controller, Callout{})
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, append(RelayedSignals, syscall.SIGWINCH)...)
	go g.relay(signals)

	server := &resumable.Server{Serve: func(stream *resumable.Stream) { go g.serve(resumable.ServerSession(stream)) }}
	for {
		conn, err := accept()
		if err != nil {
			return err
		}
		go server.Accept(conn)
	}
}

func makeFolders() error {
	self, err := os.Executable()
	for _, dir := range []string{WorkDir, HomeDir, BinDir} {
		err = errors.Join(err, os.MkdirAll(dir, 0o755))
	}
	if err != nil {
		return err
	}
	if err := os.Symlink(self, filepath.Join(BinDir, "andon")); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (g *guest) relay(signals <-chan os.Signal) {
	for received := range signals {
		if number, _ := received.(syscall.Signal); number != syscall.SIGWINCH {
			_ = g.Signal(unix.SignalName(number)) // There may be no foreground job.
		} else if size, err := (host.Terminal{}).Size(); err == nil && size.Cols > 0 {
			_ = g.Resize(size) // The terminal may have been closed.
		}
	}
}

// forwardCallouts accepts connections from programs in the sandbox, and forwards each one to the bridge.
func (g *guest) forwardCallouts(listener net.Listener, callout Callout) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			time.Sleep(time.Second) // Probably out of file descriptors, for now.
			continue
		}
		go func() {
			defer conn.Close()
			bridge := g.bridge.Load()
			if bridge == nil {
				return
			}
			stream, err := bridge.Open()
			if err != nil {
				return
			}
			if err := NewStream(stream).Send(callout); err == nil {
				Splice(conn, stream)
			}
		}()
	}
}

func (g *guest) serve(bridge *yamux.Session) {
	g.bridge.Store(bridge)
	for {
		conn, err := bridge.Accept()
		if err != nil {
			return
		}
		go g.handle(NewStream(conn))
	}
}

func (g *guest) handle(stream Stream) {
	defer stream.Close()
	var call Call
	switch {
	case stream.Receive(&call) != nil:
	case call.Start != nil:
		g.run(stream, *call.Start)
	case call.FileSync:
		if stream.Send(Reply{}) == nil {
			_ = filesync.Serve(stream, WorkDir, AgentDir, g.flush) // Serve has reported the error to the other side, if it could.
		}
	case call.Port != 0:
		conn, err := net.Dial("tcp", net.JoinHostPort("localhost", strconv.Itoa(call.Port)))
		_ = stream.Send(Reply{}.WithError(err)) // Splice notices a broken stream.
		if err == nil {
			Splice(stream, conn)
		}
	default:
		reply, err := g.answer(call)
		_ = stream.Send(reply.WithError(err)) // If this fails, the caller has gone.
	}
}

func (g *guest) answer(call Call) (reply Reply, err error) {
	switch {
	case call.Open != nil:
		err = g.open(*call.Open)
	case call.Replay != nil:
		g.console.replay(*call.Replay)
	case call.Resize != nil:
		err = g.Resize(*call.Resize)
	case call.Finish:
		reply.Size = g.console.finish()
	case call.Flush:
		_, err = fmt.Println()
	case call.End != nil:
		g.end(*call.End)
	case call.Signal != "":
		err = g.Signal(call.Signal)
	case call.Inspect:
		reply.Raw, reply.Unread = g.Raw(), g.Unread()
	case call.Drop:
		err = g.DropUnread()
	case call.Read != nil:
		reply.Data, reply.Size, err = g.ReadFile(call.Read.Path, call.Read.Offset, call.Read.Limit)
	case call.Write != nil:
		err = g.WriteFile(call.Write.Path, call.Write.Data)
	case call.Resolve != "":
		reply.Path, err = g.Resolve(call.Resolve)
	case call.Listeners != "":
		reply.Listeners = g.Listeners(call.Listeners)
	default:
		err = errors.ErrUnsupported
	}
	return reply, err
}

func (g *guest) open(how Open) error {
	if how.Core != "" {
		listener, err := net.Listen("tcp", how.Core)
		if err != nil {
			return err
		}
		go g.forwardCallouts(listener, Callout{Core: true})
	}
	go g.limitProcesses(how.Processes)
	return g.console.open(how)
}
