// Package client calls the core, Andon's server, over its public HTTP API. The CLI and the plugins use
// it, and so can any Go program.
//
// Make a [Client] with [Find], [Local] or [New]. Most of its methods are one route of the API.
// When the core refuses a request, the error is an *api.Problem.
//
// Every write request carries an idempotency key (a "nonce" in the API's names),
// so it takes effect only once, even if it is sent twice. See [WithNonce].
package client

import (
	"context"
	"net"
	"net/http"
	"time"

	"github.com/andon/andon/api"
)

const (
	connectTimeout  = 10 * time.Second // for the TCP connection, and again for the TLS handshake
	idleConnTimeout = 30 * time.Second
	maxIdleConns    = 64
)

// Client calls one core, or the leader among several. It is safe for concurrent use.
type Client struct {
	// OnOutage, if set before use, is called once each time that a subscription
	// loses its connection and starts to wait for the core.
	OnOutage func(error)
	// CallerEnv, if set before use, is sent with each new session and race entrant
	// that has no CallerEnv of its own. See [Environment].
	CallerEnv map[string]string

	locate func() (api.CoreFile, error) // called for each request, because a restarted core may have a new address
	cores  *coreList                    // nil if the core is found through a data folder
	http   *http.Client
}

// New returns a client for the core at a fixed URL. coreURL can also be a comma-separated
// list of cores that share a database; the client then finds the leader among them.
func New(coreURL, token string) *Client {
	cores := parseCoreList(coreURL)
	c := newClient(func() (api.CoreFile, error) { return api.CoreFile{URL: cores.current(), Token: token}, nil })
	c.cores = cores
	return c
}

func newClient(locate func() (api.CoreFile, error)) *Client {
	return &Client{locate: locate, http: &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment, // It never proxies a loopback address.
			DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
			TLSHandshakeTimeout: connectTimeout,
			ForceAttemptHTTP2:   true,
			MaxIdleConnsPerHost: maxIdleConns,
			IdleConnTimeout:     idleConnTimeout,
		},
		// A core never redirects. If something else does, the token must not be sent on to the new address.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Close closes the idle connections. The client can still be used afterwards.
func (c *Client) Close() { c.http.CloseIdleConnections() }

type idempotencyContextKey struct{}

// WithNonce sets the idempotency key of a write request that is sent with the returned context.
// By default each call gets a new key. With a key of its own, a caller can safely repeat a call.
func WithNonce(ctx context.Context, idempotencyKey string) context.Context {
	return context.WithValue(ctx, idempotencyContextKey{}, idempotencyKey)
}

func idempotencyKeyFrom(ctx context.Context) (idempotencyKey string, ok bool) {
	idempotencyKey, ok = ctx.Value(idempotencyContextKey{}).(string)
	return idempotencyKey, ok
}
