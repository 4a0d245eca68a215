package terminal

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e/harness"
)

// lossyProxy stands in for a network that loses the answer to one input.
type lossyProxy struct {
	url   string
	armed atomic.Bool
	lost  chan net.Conn // the client's connection, which stays open until the test closes it
}

func startLossyProxy(t *testing.T, a *harness.Andon) *lossyProxy {
	t.Helper()
	listener := harness.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { listener.Close() })
	p := &lossyProxy{url: "http://" + listener.Addr().String(), lost: make(chan net.Conn, 1)}
	core := strings.TrimPrefix(a.URL, "http://")
	go func() {
		for {
			front, err := listener.Accept()
			if err != nil {
				return
			}
			go p.forward(front, core)
		}
	}()
	return p
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func (p *lossyProxy) forward(front net.Conn, core string) {
	back, err := net.Dial("tcp", core)
	if err != nil {
		front.Close()
		return
	}
	defer back.Close()
	var carriesInput atomic.Bool
	go func() {
		defer back.Close()
		_, _ = io.Copy(writerFunc(func(data []byte) (int, error) {
			if bytes.Contains(data, []byte("/keyboard HTTP")) || bytes.Contains(data, []byte("/input HTTP")) {
				carriesInput.Store(true)
			}
			return back.Write(data)
		}), front)
	}()
	for answer := make([]byte, 32<<10); ; {
		n, err := back.Read(answer)
		if n > 0 && carriesInput.Load() && p.armed.CompareAndSwap(true, false) {
			p.lost <- front
			return
		}
		if _, failed := front.Write(answer[:n]); err != nil || failed != nil {
			front.Close()
			return
		}
	}
}

// loseAnswerAndRestart calls send, and keeps the core's response from reaching the client.
// Then it calls restart, and only after that closes the client's connection.
func (p *lossyProxy) loseAnswerAndRestart(t *testing.T, a *harness.Andon, send, restart func()) {
	t.Helper()
	p.armed.Store(true)
	send()
	select {
	case front := <-p.lost:
		restart()
		front.Close()
	case <-a.Context().Done():
		require.Fail(t, "the input was not answered")
	}
}

func TestAnInputWhoseAnswerWasLostIsNotTypedAgainAfterARestart(t *testing.T) {
	for _, remote := range []bool{false, true} {
		t.Run("remote="+strconv.FormatBool(remote), func(t *testing.T) {
			a := harness.Install(t)
			var restart func()
			if remote {
				a.Restart("--no-worker")
				restart = a.StartWorker("box").Restart
			} else {
				a.Restart()
				restart = func() {
					a.Kill()
					a.Restart()
				}
			}
			s := a.Puppet()
			proxy := startLossyProxy(t, a)
			proxied := client.New(proxy.url, a.Token)
			keyboard := proxied.Keyboard(s.ID)
			defer keyboard.Close()
			request := func(ctx context.Context, input api.Input) error { return proxied.Input(ctx, s.ID, input) }
			require.NoError(t, keyboard.Type(a.Context(), api.Input{Keys: "a"}))

			for _, send := range []func(context.Context, api.Input) error{keyboard.Type, request} {
				ctx := a.Context()
				answer := make(chan error, 1)
				typeKey := func() {
					answer <- harness.ErrorOf(harness.RetryUntilAnswered(ctx, func(ctx context.Context) (any, error) {
						return nil, send(ctx, api.Input{Keys: "b"})
					}))
				}
				proxy.loseAnswerAndRestart(t, a, func() { go typeKey() }, restart)
				require.NoError(t, <-answer)
				s.Type(".")
			}

			s.AwaitTyped("ab.b.")
			assert.Len(t, s.Events("input.sent"), 5)
		})
	}
}

func TestAttachDoesNotTypeAKeyAgainAfterARestart(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	proxy := startLossyProxy(t, a)
	a.Env = append(a.Env, "ANDON_URL="+proxy.url, client.TokenVariable+"="+a.Token)
	terminal := harness.InTerminal(a, "attach "+s.ID)
	a.Env = a.Env[:len(a.Env)-2]
	terminal.AwaitScreen("ready")
	terminal.Run("send-keys", "a")
	s.AwaitTyped("a")

	proxy.loseAnswerAndRestart(t, a, func() { terminal.Run("send-keys", "b") }, func() {
		a.Kill()
		a.Restart()
	})
	terminal.Run("send-keys", ".")

	s.AwaitTyped("ab.")
}

// killWhileTyping kills the core after its worker has begun an input, and before tmux has confirmed it.
func killWhileTyping(t *testing.T, a *harness.Andon, s *harness.Session, send func()) {
	t.Helper()
	tmux := harness.Must(strconv.Atoi(s.Tmux().Format("#{pid}")))(t)
	log := filepath.Join(a.Data, "inputs")
	before := a.ReadFile(log)
	require.NoError(t, syscall.Kill(tmux, syscall.SIGSTOP))
	defer syscall.Kill(tmux, syscall.SIGCONT) //nolint:errcheck // the next step fails if tmux is gone
	send()
	a.Await("the input to begin", func() bool { return a.ReadFile(log) != before })
	a.Kill()
}

func TestAnInputThatAKillInterruptedIsReportedAsUncertainAndCanBeSentAsANewOne(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	s.Watch().AwaitText("ready") // A viewer keeps the connection to tmux open.
	s.Type("a")
	ctx := client.WithNonce(a.Context(), "key")
	first := a.Client
	answer := make(chan error, 1)
	killWhileTyping(t, a, s, func() { go func() { answer <- first.Input(ctx, s.ID, api.Input{Keys: "b"}) }() })
	require.True(t, client.Temporary(<-answer))
	a.Restart()

	harness.AssertRefused(t, a.Client.Input(ctx, s.ID, api.Input{Keys: "b"}), http.StatusConflict, "input_uncertain")

	s.Type(".")
	a.Await("the last key", func() bool { return strings.HasSuffix(s.Typed(), ".") })
	require.Contains(t, []string{"a.", "ab."}, s.Typed())
	typed := s.Typed()
	s.Type("b")
	s.AwaitTyped(typed + "b")
}

func TestAttachStaysAttachedWhenAKillInterruptsAKey(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	terminal := harness.InTerminal(a, "attach "+s.ID)
	terminal.AwaitScreen("ready")
	s.Type("a")

	killWhileTyping(t, a, s, func() { terminal.Run("send-keys", "b") })
	a.Restart()
	a.Await("the terminal's bell", func() bool { return terminal.Format("#{window_bell_flag}") == "1" })
	terminal.Run("send-keys", ".")

	a.Await("the last key", func() bool { return strings.HasSuffix(s.Typed(), ".") })
	assert.Contains(t, []string{"a.", "ab."}, s.Typed())
}
