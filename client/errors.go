package client

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/andon/andon/api"
)

// The codes of the problems that the client reports without having reached a core.
const (
	codeBadCA          = "bad_ca"
	codeBadCoreAddress = "bad_core_address"
	codeInsideSession  = "inside_session"
	codeUntrustedCore  = "untrusted_core"
)

// ErrNoCore is wrapped in every error that says that no core could be reached. Test for it with errors.Is.
var ErrNoCore = errors.New("the core is not running")

// connectionError means that the response never came, or was cut off. The request may still have taken effect.
type connectionError struct{ cause error }

func (e connectionError) Error() string { return "lost the connection to the core: " + e.cause.Error() }
func (e connectionError) Unwrap() error { return e.cause }

func isConnectionError(err error) bool {
	_, ok := errors.AsType[connectionError](err)
	return ok
}

// Temporary reports whether a call that failed with err may work if it is repeated.
func Temporary(err error) bool {
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return problem.Status >= http.StatusBadGateway && problem.Status <= http.StatusGatewayTimeout
	}
	return isConnectionError(err) || errors.Is(err, ErrNoCore)
}

// RetryPause is the time between attempts to reach a core that is unavailable.
const RetryPause = 200 * time.Millisecond

// Retry repeats a call for as long as its error is [Temporary], or until ctx ends.
// If the call is a write request, use [WithNonce], so that it takes effect only once.
func Retry[T any](ctx context.Context, call func() (T, error)) (T, error) {
	for {
		result, err := call()
		if !Temporary(err) {
			return result, err
		}
		if err := waitToRetry(ctx); err != nil {
			return result, err
		}
	}
}

// waitToRetry waits for RetryPause. It returns the context's error if ctx ends first.
func waitToRetry(ctx context.Context) error {
	select {
	case <-time.After(RetryPause):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// readProblem returns the problem in a response that has an error status.
func readProblem(response *http.Response) *api.Problem {
	var problem api.Problem
	if err := json.NewDecoder(io.LimitReader(response.Body, api.MaxBody)).Decode(&problem); err != nil || problem.Code == "" {
		return unexpectedResponse(response)
	}
	problem.Status = response.StatusCode
	return &problem
}

func unexpectedResponse(response *http.Response) *api.Problem {
	return api.NewProblem(response.StatusCode, api.CodeUnexpectedAnswer, "%s answered %s, and not as a core does", response.Request.URL.Host, response.Status).
		WithHint("check that it is an Andon core, and any proxy in front of it")
}
