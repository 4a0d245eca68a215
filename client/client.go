// Package client talks to an Andon core over its public HTTP API.
//
// A refusal by the core is an *api.Problem. Every change carries a nonce, so
// a request that the transport repeats acts once.
package client

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/andon/andon/api"
)

// ErrNoCore is in every error that says that no core answered.
var ErrNoCore = errors.New("the core is not running")

// connectionError says that an answer never came, or was cut short. A change may still have been made.
type connectionError struct{ cause error }

func (e connectionError) Error() string { return "lost the connection to the core: " + e.cause.Error() }
func (e connectionError) Unwrap() error { return e.cause }

// Client is safe for concurrent use.
type Client struct {
	// OnOutage, if set before use, is told once each time that a subscription
	// loses the core and starts to wait for it.
	OnOutage func(error)
	// CallerEnv, if set before use, is sent with each new session and race that has none of its own.
	CallerEnv map[string]string

	locate func() (api.CoreFile, error) // asked for each request: a restarted core may have moved
	cores  *cores                       // nil if it goes by a data folder
	http   *http.Client
}

// New gives a client of the core at a fixed URL. Given those of several cores
// that share a database, split by commas, it finds the one that leads.
func New(coreURL, token string) *Client {
	all := coresAt(coreURL)
	c := newClient(func() (api.CoreFile, error) { return api.CoreFile{URL: all.current(), Token: token}, nil })
	c.cores = all
	return c
}

func newClient(locate func() (api.CoreFile, error)) *Client {
	return &Client{locate: locate, http: &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment, // which never proxies loopback
			DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			TLSHandshakeTimeout: 10 * time.Second,
			ForceAttemptHTTP2:   true,
			MaxIdleConnsPerHost: 64,
			IdleConnTimeout:     30 * time.Second,
		},
		// The core never redirects, and the token must not follow whatever does.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Close drops the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

type nonceKey struct{}

// WithNonce makes the change that is sent with ctx carry this nonce and not a
// fresh one, so that the caller can repeat it safely.
func WithNonce(ctx context.Context, nonce string) context.Context {
	return context.WithValue(ctx, nonceKey{}, nonce)
}

// request is one call to the core.
type request struct {
	method, path string
	query        url.Values
	body         any
	accept       string
	stays        bool // with a core that is shutting down, since it is about that one
}

func get(path string, query url.Values) request {
	return request{method: http.MethodGet, path: path, query: query}
}

func post(path string, body any) request {
	return request{method: http.MethodPost, path: path, body: body}
}

// fetch makes a call that answers with JSON.
func fetch[T any](ctx context.Context, c *Client, r request) (answer T, err error) {
	response, err := c.open(ctx, r)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return answer, connectionError{err}
	}
	if err := json.Unmarshal(data, &answer); err != nil {
		return answer, fmt.Errorf("can't read the answer to %s %s: %w", r.method, response.Request.URL, err)
	}
	return answer, nil
}

// send makes a call that answers with nothing.
func (c *Client) send(ctx context.Context, r request) error {
	response, err := c.open(ctx, r)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// open makes a call, and gives the response only if it succeeded.
func (c *Client) open(ctx context.Context, r request) (*http.Response, error) {
	if _, given := ctx.Value(nonceKey{}).(string); !given && r.method != http.MethodGet {
		ctx = WithNonce(ctx, rand.Text())
	}
	for tries := 1; ; tries++ {
		core, err := c.locate()
		if err != nil {
			return nil, err
		}
		response, err := c.openAt(ctx, core, r)
		_, cut := errors.AsType[connectionError](err)
		if c.cores == nil || !cut && !r.turnedAway(err) {
			return response, err
		}
		// After a cut the change may have been made, so only the caller can repeat it.
		c.cores.passOver(core.URL)
		if cut || tries == len(c.cores.urls) {
			return nil, err
		}
	}
}

func (c *Client) openAt(ctx context.Context, core api.CoreFile, r request) (*http.Response, error) {
	req, err := r.build(ctx, core)
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(req)
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" && ctx.Err() == nil {
		return nil, fmt.Errorf("%w at %s: %w", ErrNoCore, core.URL, failure.Err)
	}
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, fmt.Errorf("can't trust the core at %s: %w\nif a private authority signed its certificate, name that one's in %s", core.URL, failure.Err, CAVariable)
	}
	if err != nil {
		return nil, connectionError{err}
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		return nil, readProblem(response)
	}
	return response, nil
}

func (r request) build(ctx context.Context, core api.CoreFile) (*http.Request, error) {
	var body bytes.Buffer
	contentType := "application/json"
	if raw, ok := r.body.(rawBody); ok {
		body, contentType = *bytes.NewBuffer(raw), "application/octet-stream"
	} else if r.body != nil {
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false) // escaping could push a message of the allowed size past the body limit
		if err := encoder.Encode(r.body); err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, r.method, core.URL+"/api"+r.path, &body)
	if err != nil {
		return nil, err
	}
	req.URL.RawQuery = r.query.Encode()
	if core.Token != "" {
		req.Header.Set("Authorization", "Bearer "+core.Token)
	}
	if r.body != nil {
		req.Header.Set("Content-Type", contentType)
	}
	if r.accept != "" {
		req.Header.Set("Accept", r.accept)
	}
	if r.method != http.MethodGet {
		nonce, _ := ctx.Value(nonceKey{}).(string)
		req.Header.Set(api.NonceHeader, nonce)
	}
	return req, nil
}

func readProblem(response *http.Response) *api.Problem {
	var problem api.Problem
	if err := json.NewDecoder(io.LimitReader(response.Body, api.MaxBody)).Decode(&problem); err != nil || problem.Code == "" {
		return unexpectedAnswer(response)
	}
	problem.Status = response.StatusCode
	return &problem
}

func unexpectedAnswer(response *http.Response) *api.Problem {
	return api.NewProblem(response.StatusCode, api.CodeUnexpectedAnswer, "%s answered %s, and not as a core does", response.Request.URL.Host, response.Status).
		WithHint("check that it is an Andon core, and any proxy in front of it")
}
