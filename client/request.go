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
	"strconv"

	"github.com/andon/andon/api"
)

// request describes one call to the core.
type request struct {
	method string
	path   string // under /api
	query  url.Values
	body   any    // sent as JSON, unless it is a rawBody
	accept string // the Accept header, if any
	// aboutThisCore marks a request that is not tried on the next core when this one is shutting down.
	aboutThisCore bool
}

// rawBody is a request body that is sent as it is, not as JSON.
type rawBody []byte

func get(path string, query url.Values) request {
	return request{method: http.MethodGet, path: path, query: query}
}

func post(path string, body any) request {
	return request{method: http.MethodPost, path: path, body: body}
}

// fetch sends a request, and decodes its JSON response.
func fetch[T any](ctx context.Context, c *Client, r request) (result T, err error) {
	response, err := c.open(ctx, r)
	if err != nil {
		return result, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return result, connectionError{err}
	}
	if err := json.Unmarshal(data, &result); err != nil {
		return result, fmt.Errorf("can't read the answer to %s %s: %w", r.method, response.Request.URL, err)
	}
	return result, nil
}

// send sends a request whose response has no body.
func (c *Client) send(ctx context.Context, r request) error {
	response, err := c.open(ctx, r)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// open sends a request, and returns the response if its status is a success. The caller
// must close the body. With several cores, it tries each at most once to find the leader.
func (c *Client) open(ctx context.Context, r request) (*http.Response, error) {
	if _, hasKey := idempotencyKeyFrom(ctx); !hasKey && r.method != http.MethodGet {
		ctx = WithNonce(ctx, rand.Text())
	}
	for attempt := 1; ; attempt++ {
		core, err := c.locate()
		if err != nil {
			return nil, err
		}
		response, err := c.openAt(ctx, core, r)
		switch {
		case c.cores == nil:
			return response, err
		case isConnectionError(err):
			// The request may have taken effect, so the caller must decide whether to repeat it.
			c.cores.skip(core.URL)
			return nil, err
		case !shouldTryNextCore(r, err):
			return response, err
		}
		c.cores.skip(core.URL)
		if attempt == len(c.cores.urls) {
			return nil, err
		}
	}
}

// openAt sends a request to one core.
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
		return nil, api.Failure(codeUntrustedCore, "can't trust the core at %s: %w", core.URL, failure.Err).
			WithHint("if a private authority signed its certificate, name that one's in %s", CAVariable)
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
	body, contentType, err := encodeBody(r.body)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, r.method, core.URL+"/api"+r.path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.URL.RawQuery = r.query.Encode()
	if core.Token != "" {
		req.Header.Set("Authorization", "Bearer "+core.Token)
	}
	if contentType != "" {
		req.Header.Set("Content-Type", contentType)
	}
	if r.accept != "" {
		req.Header.Set("Accept", r.accept)
	}
	if r.method != http.MethodGet {
		idempotencyKey, _ := idempotencyKeyFrom(ctx)
		req.Header.Set(api.NonceHeader, idempotencyKey)
	}
	return req, nil
}

func encodeBody(body any) (data []byte, contentType string, err error) {
	switch body := body.(type) {
	case nil:
		return nil, "", nil
	case rawBody:
		return body, "application/octet-stream", nil
	default:
		var buffer bytes.Buffer
		encoder := json.NewEncoder(&buffer)
		encoder.SetEscapeHTML(false) // Escaping could push a message of the allowed size past the body limit.
		err := encoder.Encode(body)
		return buffer.Bytes(), "application/json", err
	}
}

// allPages calls readPage from the start of a list to its end, and joins the items. The result is empty, not nil, for an empty list.
func allPages[Item any](readPage func(cursor string) (items []Item, next string, more bool, err error)) ([]Item, error) {
	all := []Item{}
	cursor := ""
	for {
		items, next, more, err := readPage(cursor)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		if !more {
			return all, nil
		}
		cursor = next
	}
}

func pageQuery(cursor string, limit int) url.Values {
	query := url.Values{}
	setUnlessEmpty(query, "cursor", cursor)
	if limit != 0 {
		query.Set("limit", strconv.Itoa(limit))
	}
	return query
}

func setUnlessEmpty(query url.Values, name, value string) {
	if value != "" {
		query.Set(name, value)
	}
}
