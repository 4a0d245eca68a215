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
	dialEvery    = 500 * time.Millisecond
	dialPatience = 10 * time.Second
)

// Cores says how to reach the cores of one store. Only the one that leads answers.
type Cores struct {
	URLs  []string // with no final slash
	Token string
	Roots *x509.CertPool // nil for the system's
}

type connection struct {
	*peer
	url    string
	others []string // of the cores that did not answer
}

type attempt struct {
	url string
	ws  *websocket.Conn
	err error
}

// dial tries each URL at its own pace, so that a core that hangs holds up no
// other. It gives nothing if ctx ends first.
func (c *Core) dial(ctx context.Context, first bool) (*connection, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	attempts, trying, told := make(chan attempt), map[string]bool{}, map[string]bool{}
	// Even the first round of a redial waits a little, lest a core that hangs up at once be dialled in a loop.
	round := time.NewTimer(dialEvery / 10)
	var cores Cores
	for {
		select {
		case <-round.C:
			round.Reset(dialEvery)
			cores, _ = c.locate(ctx)
			for _, url := range cores.URLs {
				if !trying[url] {
					trying[url] = true
					go cores.try(ctx, url, attempts)
				}
			}
		case got := <-attempts:
			trying[got.url] = false
			switch {
			case got.err == nil:
				p, err := newPeer(got.ws, yamux.Client, errCoreLost)
				if err != nil {
					return nil, err
				}
				return &connection{p, got.url, slices.DeleteFunc(slices.Clone(cores.URLs), func(url string) bool { return url == got.url })}, nil
			case isFinal(got.err, first):
				return nil, fmt.Errorf("can't work for the core at %s: %w", got.url, got.err)
			case !told[got.url]:
				told[got.url] = true
				slog.Info("waiting for a core", "url", got.url, "why", got.err)
			}
		case <-ctx.Done():
			return nil, nil
		}
	}
}

// isFinal takes a bad certificate for a mistake only at the start. Later it may
// be a renewal that is late, or a network that stands in the way.
func isFinal(err error, first bool) bool {
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusUpgradeRequired}, problem.Status)
	}
	_, distrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return first && distrusted
}

func (cores Cores) try(ctx context.Context, url string, attempts chan<- attempt) {
	ws, err := cores.dial(ctx, url)
	select {
	case attempts <- attempt{url, ws, err}:
	case <-ctx.Done():
		if err == nil {
			_ = ws.CloseNow() // Another core answered first.
		}
	}
}

func (cores Cores) dial(ctx context.Context, url string) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialPatience)
	defer cancel()
	client := &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: cores.Roots}},
		// The core never redirects, and the token must not follow whatever does.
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
	if distrust, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, fmt.Errorf("%w\nif its certificate is from a private CA, name that with --ca", distrust)
	}
	var problem api.Problem
	if response != nil && response.Body != nil && json.NewDecoder(response.Body).Decode(&problem) == nil && problem.Code != "" {
		if problem.Status == http.StatusUnauthorized {
			problem.Detail, problem.Hint = "the token is not valid, or was revoked", "put a worker's token in ANDON_TOKEN; make one on the core with `andon token create --role worker`"
		}
		return nil, &problem
	}
	return nil, err
}
