package workerrpc

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"

	"github.com/andon/andon/api"
)

const (
	dialInterval = 500 * time.Millisecond
	// firstDialDelay keeps a worker from dialing in a tight loop if a core closes each connection at once.
	firstDialDelay = dialInterval / 10
	dialTimeout    = 10 * time.Second
)

// Cores says how to reach the cores that share one store. Only the leader accepts a worker.
type Cores struct {
	URLs  []string // without a trailing slash
	Token string
	Roots *x509.CertPool // the trusted CAs, or nil to use the system's CAs
}

// connection is an open connection to the leader.
type connection struct {
	*peer
	url      string
	standbys []string // the URLs of the other cores
}

type dialResult struct {
	url string
	ws  *websocket.Conn
	err error
}

// dialLeader dials all the cores until one accepts. Each URL is dialed in a goroutine of its
// own, so a core that hangs does not delay the others. It returns nil, nil if ctx ends first.
func (c *Core) dialLeader(ctx context.Context, firstConnection bool) (*connection, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results := make(chan dialResult)
	dialing := map[string]bool{}
	logged := map[string]bool{}
	nextRound := time.NewTimer(firstDialDelay)
	var cores Cores
	for {
		select {
		case <-nextRound.C:
			nextRound.Reset(dialInterval)
			cores, _ = c.locate(ctx) // On an error there are no URLs, and the next round asks again.
			for _, url := range cores.URLs {
				if !dialing[url] {
					dialing[url] = true
					go cores.dialAndSend(ctx, url, results)
				}
			}
		case result := <-results:
			dialing[result.url] = false
			switch {
			case result.err == nil:
				return newConnection(result, cores.URLs)
			case isPermanent(result.err, firstConnection):
				return nil, fmt.Errorf("can't work for the core at %s: %w", result.url, result.err)
			case !logged[result.url]:
				logged[result.url] = true
				slog.Info("waiting for a core", "url", result.url, "why", result.err)
			}
		case <-ctx.Done():
			return nil, nil
		}
	}
}

func newConnection(leader dialResult, allURLs []string) (*connection, error) {
	p, err := newPeer(leader.ws, yamux.Client, errCoreLost)
	if err != nil {
		return nil, err
	}
	standbys := slices.DeleteFunc(slices.Clone(allURLs), func(url string) bool { return url == leader.url })
	return &connection{peer: p, url: leader.url, standbys: standbys}, nil
}

// isPermanent reports whether dialing again would fail in the same way. An untrusted
// certificate counts as permanent only on the first connection, where it is probably a mistake
// in the setup. Later it may be a late renewal, or a network that intercepts TLS for a while.
func isPermanent(err error, firstConnection bool) bool {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return firstConnection
	}
	problem, ok := errors.AsType[*api.Problem](err)
	return ok && slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusUpgradeRequired}, problem.Status)
}

func (cores Cores) dialAndSend(ctx context.Context, url string, results chan<- dialResult) {
	ws, err := cores.dial(ctx, url)
	select {
	case results <- dialResult{url: url, ws: ws, err: err}:
	case <-ctx.Done():
		if err == nil {
			_ = ws.CloseNow() // Another core answered first.
		}
	}
}

func (cores Cores) dial(ctx context.Context, url string) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	client := &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: cores.Roots}},
		// A core never redirects. If something else does, the token must not be sent on to the new address.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	defer client.CloseIdleConnections()
	//nolint:bodyclose // the library has read and closed it
	ws, response, err := websocket.Dial(ctx, url+"/api"+Path, &websocket.DialOptions{
		HTTPClient: client,
		HTTPHeader: http.Header{"Authorization": {"Bearer " + cores.Token}, versionHeader: {Version}},
	})
	if err == nil {
		return ws, nil
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, api.Failure(api.CodeCoreUnreachable, "%w", untrusted).WithHint("if its certificate is from a private CA, name that with --ca")
	}
	if problem := problemIn(response); problem != nil {
		return nil, problem
	}
	return nil, err
}

// problemIn returns the api.Problem in the body of a failed handshake's response, or nil if the body has none.
func problemIn(response *http.Response) *api.Problem {
	if response == nil || response.Body == nil {
		return nil
	}
	var problem api.Problem
	if err := json.NewDecoder(response.Body).Decode(&problem); err != nil || problem.Code == "" {
		return nil
	}
	if problem.Status == http.StatusUnauthorized {
		problem.Detail = "the token is not valid, or was revoked"
		problem.Hint = "put a worker's token in ANDON_TOKEN; make one on the core with `andon token create --role worker`"
	}
	return &problem
}
