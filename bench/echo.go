package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/coder/websocket"

	"github.com/andon/andon/api"
)

// echoProgram prints each key itself, as an agent does.
var echoProgram = []string{shell, "-c", "stty raw -echo; printf READY; exec cat"}

// keyPause is the pause between keys. It lets the work of the last key, such as committing its audit event,
// finish.
const keyPause = 5 * time.Millisecond

func measureEcho(ctx context.Context, ws *workspace, o options) ([]row, error) {
	throughAndon, err := andonEcho(ctx, ws, o)
	if err != nil {
		return nil, err
	}
	throughTtyd, err := ttydEcho(ctx, ws)
	if err != nil {
		return nil, err
	}
	ours, theirs, err := interleave(o.keys, throughAndon, throughTtyd)
	if err != nil {
		return nil, err
	}
	return []row{
		compareTimes("Key to echo, p50", 50, ours, theirs).atMost(1.5),
		compareTimes("  p99", 99, ours, theirs).atMost(2),
	}, nil
}

// echoTrial waits for READY, and returns a trial that times one key from sending it until its echo is read.
func echoTrial(send func(key string) error, read func() ([]byte, error)) (trial, error) {
	// None of these letters occurs in the escape sequences that tmux draws with.
	const keys = "aeiouvwxyz"
	typed := 0
	return func() (time.Duration, error) {
		key := string(keys[typed%len(keys)])
		sent := make(chan error, 1)
		typed++
		time.Sleep(keyPause)
		start := time.Now()
		go func() { sent <- send(key) }()
		err := await(key, read)
		return time.Since(start), errors.Join(err, <-sent)
	}, await("READY", read)
}

func andonEcho(ctx context.Context, ws *workspace, o options) (trial, error) {
	a, err := startAndon(ctx, ws, o)
	if err != nil {
		return nil, err
	}
	return a.echo(ctx, ws)
}

func (a *andon) echo(ctx context.Context, ws *workspace) (trial, error) {
	repo, err := ws.repo("repo")
	if err != nil {
		return nil, err
	}
	s, err := a.CreateSession(ctx, api.NewSession{Repo: repo, Command: echoProgram})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	v := a.watch(ctx, s.ID)
	keys := a.Keyboard(s.ID)
	ws.onClose(func() error {
		cancel()
		v.close()
		keys.Close()
		return nil
	})
	return echoTrial(func(key string) error {
		err := keys.Type(ctx, api.Input{Keys: key})
		if err != nil {
			cancel() // No echo will come.
		}
		return err
	}, v.read)
}

func ttydEcho(ctx context.Context, ws *workspace) (trial, error) {
	// Turn off the status line, whose output would be mixed with the echoes.
	create := append([]string{"set", "-g", "status", "off", ";"}, newSession(append([]string{"-d", "--"}, echoProgram...)...)...)
	if err := ws.run("tmux", ws.tmux("peer", create...)...); err != nil {
		return nil, err
	}
	ws.onClose(func() error { return ws.run("tmux", ws.tmux("peer", "kill-server")...) })
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	var socket *websocket.Conn
	dial := func() (err error) {
		socket, _, err = websocket.Dial(ctx, "ws://127.0.0.1:"+port+"/ws", &websocket.DialOptions{Subprotocols: []string{"tty"}}) //nolint:bodyclose // the library has closed it
		return err
	}
	serve := []string{"--interface", "127.0.0.1", "--port", port, "--writable", "--once", "tmux"}
	if _, err := ws.start(ctx, dial, "ttyd", append(serve, ws.tmux("peer", "attach")...)...); err != nil {
		return nil, err
	}
	ws.onClose(socket.CloseNow)

	hello := fmt.Appendf(nil, `{"columns": %d, "rows": %d}`, api.DefaultCols, api.DefaultRows)
	if err := socket.Write(ctx, websocket.MessageBinary, hello); err != nil {
		return nil, err
	}
	const terminalData = '0' // the first byte of ttyd's messages, in both directions
	send := func(key string) error {
		return socket.Write(ctx, websocket.MessageBinary, append([]byte{terminalData}, key...))
	}
	return echoTrial(send, func() ([]byte, error) {
		_, message, err := socket.Read(ctx)
		if len(message) == 0 || message[0] != terminalData {
			return nil, err
		}
		return message[1:], err
	})
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, err
}
