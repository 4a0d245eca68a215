package server

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/andon/andon/api"
)

// bodyPatience lets the largest body come over a slow line.
const bodyPatience = 2 * time.Minute

var errBodyTooLarge = api.TooLarge("the request body is larger than the limit of %d bytes, or of %d values", api.MaxBody, api.MaxValues)

var errBodyTimeout = api.NewProblem(http.StatusRequestTimeout, api.CodeBadRequest, "the request body did not arrive within %v", bodyPatience)

// A body takes this much memory for each of its bytes and JSON values, while it is decoded, checked, stored and answered.
const (
	decodedByteCost  = 8
	decodedValueCost = 400
)

// receiveBody reads a whole body, and reserves the memory that handling it will take.
func (e *exchange) receiveBody(r *http.Request, pattern string) ([]byte, error) {
	if err := checkBody(r, pattern); err != nil || r.Body == nil || r.Body == http.NoBody {
		return nil, err
	}
	counted := &countedJSON{ReadCloser: r.Body}
	var source io.Reader = counted
	if pattern == putFileRoute {
		source = r.Body
	}
	if e.outer != nil {
		body, err := io.ReadAll(source) // It is part of the outer body, which has the reservation.
		return body, bodyProblem(err)
	}
	_ = e.control.SetReadDeadline(time.Now().Add(bodyPatience)) // If the connection has closed, the read says so.
	body, err := e.receive(r.Context(), source, int(r.ContentLength), e.stopReading)
	if err != nil {
		return nil, bodyProblem(err)
	}
	_ = e.control.SetReadDeadline(time.Time{})
	cost := decodedByteCost*len(body) + decodedValueCost*counted.values
	if pattern == "POST /rpc" {
		cost *= 2 // Each call is encoded and decoded once more.
	}
	return body, e.reserveDecoding(r.Context(), cost)
}

// receive reads a body or a message, whose length is -1 if it is not known.
func (e *exchange) receive(ctx context.Context, source io.Reader, length int, drop func()) ([]byte, error) {
	var body bytes.Buffer
	readUpTo := func(size int) error {
		return e.waitForClient(drop, func() error {
			_, err := body.ReadFrom(io.LimitReader(source, int64(size+1-body.Len())))
			return err
		})
	}
	if length <= smallSize {
		if err := readUpTo(smallSize); err != nil || body.Len() <= smallSize {
			return body.Bytes(), err
		}
		length = api.MaxBody
	}
	if !e.limits.uploads.Reserve(ctx, e.client, length, roomTimeout) {
		return nil, errBusy
	}
	body.Grow(length + 1 + bytes.MinRead - body.Len())
	if err := readUpTo(length); err != nil {
		return nil, err
	}
	if body.Len() > api.MaxBody {
		return nil, errBodyTooLarge
	}
	return body.Bytes(), nil
}

func (e *exchange) reserveDecoding(ctx context.Context, cost int) error {
	if cost > requestCost && !e.limits.decoding.Reserve(ctx, e.client, cost, decodeTimeout) {
		return errBusy
	}
	return nil
}

func bodyProblem(err error) error {
	_, isProblem := errors.AsType[*api.Problem](err)
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case err == nil || isProblem:
		return err
	case tooLarge:
		return errBodyTooLarge
	case errors.Is(err, errDropped):
		return errBusy
	case errors.Is(err, os.ErrDeadlineExceeded):
		return errBodyTimeout
	}
	return api.NewProblem(http.StatusBadRequest, api.CodeBadRequest, "can't read the body: %v", err)
}

// countedJSON stops a body at api.MaxValues, as it comes in. Decoded, an empty
// object of three bytes can take hundreds.
type countedJSON struct {
	io.ReadCloser
	values            int // an empty array or object counts as having one
	inString, escaped bool
}

func (c *countedJSON) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	for _, char := range p[:n] {
		switch {
		case c.escaped:
			c.escaped = false
		case char == '"':
			c.inString = !c.inString
		case c.inString:
			c.escaped = char == '\\'
		case char == ',' || char == '[' || char == '{':
			c.values++
		}
	}
	if c.values > api.MaxValues {
		return 0, &http.MaxBytesError{Limit: api.MaxBody} // which its readers know as a body that is too large
	}
	return n, err
}
