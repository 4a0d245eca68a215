package limits

import (
	"bytes"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"os"
	"time"

	"github.com/andon/andon/api"
)

// BodyTimeout is long enough for the largest body to arrive over a slow network.
const BodyTimeout = 2 * time.Minute

// ErrBodyTooLarge refuses a body that has too many bytes, or too many JSON values.
var ErrBodyTooLarge = api.TooLarge("the request body is larger than the limit of %d bytes, or of %d values", api.MaxBody, api.MaxValues)

var errBodyTimeout = api.NewProblem(http.StatusRequestTimeout, api.CodeBadRequest, "the request body did not arrive within %v", BodyTimeout)

// The memory that a body takes while it is decoded, validated, stored and answered.
const (
	decodedByteCost  = 8   // for each byte
	decodedValueCost = 400 // for each JSON value
)

const unknownLength = -1

// BodyKind says what the body of a route's requests holds.
type BodyKind int

const (
	// JSONBody is one JSON value.
	JSONBody BodyKind = iota
	// RawBody is any bytes, of any media type.
	RawBody
	// RPCBody holds JSON-RPC calls. It costs twice as much as a JSONBody, because each call is encoded and decoded once more.
	RPCBody
)

// ReadBody reads the whole body of r, and reserves the memory that handling it will take.
// If it fails, pass the error to RefuseUnread.
func (req *Request) ReadBody(r *http.Request, kind BodyKind) ([]byte, error) {
	if err := checkBodyHeaders(r, kind); err != nil {
		return nil, err
	}
	if r.Body == nil || r.Body == http.NoBody {
		return nil, nil
	}
	counter := &valueCounter{ReadCloser: r.Body}
	var source io.Reader = counter
	if kind == RawBody {
		source = r.Body
	}
	if req.parent != nil {
		body, err := io.ReadAll(source) // It is a part of the parent's body, whose memory is already reserved.
		return body, bodyProblem(err)
	}
	_ = req.control.SetReadDeadline(time.Now().Add(BodyTimeout)) // If the connection has closed, the read fails.
	body, err := req.readAll(r.Context(), source, int(r.ContentLength), req.interruptReads)
	if err != nil {
		return nil, bodyProblem(err)
	}
	_ = req.control.SetReadDeadline(time.Time{})
	cost := decodedByteCost*len(body) + decodedValueCost*counter.values
	if kind == RPCBody {
		cost *= 2
	}
	return body, req.reserveDecoding(r.Context(), cost)
}

// ReadMessage is like ReadBody, for one message of a WebSocket. If the client stalls while memory is low, ReadMessage
// calls drop, which must end the read. Call ReleaseBody once the message has been handled.
func (req *Request) ReadMessage(ctx context.Context, source io.Reader, drop func()) ([]byte, error) {
	message, err := req.readAll(ctx, source, unknownLength, drop)
	if err != nil {
		return nil, err
	}
	return message, req.reserveDecoding(ctx, decodedByteCost*len(message))
}

// ReleaseBody frees the memory that ReadBody or ReadMessage reserved.
func (req *Request) ReleaseBody() {
	req.limits.uploads.ReleaseAll(req.client)
	req.limits.decoding.ReleaseAll(req.client)
}

// checkBodyHeaders checks a body's length and media type, before any of it is read.
// It also normalizes the Content-Type of a JSON body.
func checkBodyHeaders(r *http.Request, kind BodyKind) error {
	if r.ContentLength > api.MaxBody {
		return ErrBodyTooLarge
	}
	contentType := r.Header.Get("Content-Type")
	if contentType == "" || kind == RawBody {
		return nil
	}
	if mediaType, _, _ := mime.ParseMediaType(contentType); mediaType != jsonType {
		return api.NewProblem(http.StatusUnsupportedMediaType, api.CodeNotJSON, "the body is %.100s", contentType).
			WithHint("send JSON, with Content-Type: %s", jsonType)
	}
	r.Header.Set("Content-Type", jsonType)
	return nil
}

// readAll reads a body or a message, and reserves memory for it if it is larger than SmallSize. If the length is
// unknown and the body turns out to be larger than that, readAll reserves enough for the largest body allowed.
func (req *Request) readAll(ctx context.Context, source io.Reader, length int, drop func()) ([]byte, error) {
	var body bytes.Buffer
	// readUpTo reads one byte past size, to find out whether there is more.
	readUpTo := func(size int) error {
		return req.waitForClient(drop, func() error {
			_, err := body.ReadFrom(io.LimitReader(source, int64(size+1-body.Len())))
			return err
		})
	}
	if length <= SmallSize {
		if err := readUpTo(SmallSize); err != nil {
			return nil, err
		}
		if body.Len() <= SmallSize {
			return body.Bytes(), nil
		}
		length = api.MaxBody
	}
	if !req.limits.uploads.Reserve(ctx, req.client, length, MemoryTimeout) {
		return nil, ErrBusy
	}
	// With this much room, ReadFrom never grows the buffer past what was reserved.
	body.Grow(length + 1 + bytes.MinRead - body.Len())
	if err := readUpTo(length); err != nil {
		return nil, err
	}
	if body.Len() > api.MaxBody {
		return nil, ErrBodyTooLarge
	}
	return body.Bytes(), nil
}

func (req *Request) reserveDecoding(ctx context.Context, cost int) error {
	if cost <= requestCost {
		return nil
	}
	if !req.limits.decoding.Reserve(ctx, req.client, cost, decodeTimeout) {
		return ErrBusy
	}
	return nil
}

// bodyProblem turns an error from reading a body into a problem for the client.
func bodyProblem(err error) error {
	_, isProblem := errors.AsType[*api.Problem](err)
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case err == nil || isProblem:
		return err
	case tooLarge:
		return ErrBodyTooLarge
	case errors.Is(err, errDropped):
		return ErrBusy
	case errors.Is(err, os.ErrDeadlineExceeded):
		return errBodyTimeout
	}
	return api.NewProblem(http.StatusBadRequest, api.CodeBadRequest, "can't read the body: %v", err)
}

// valueCounter counts the values in JSON as it is read, and fails after api.MaxValues. A limit on
// bytes is not enough, because an empty object takes three bytes in a body but hundreds once decoded.
type valueCounter struct {
	io.ReadCloser
	values   int // the items of all arrays and objects; an empty one counts as having one item
	inString bool
	escaped  bool // the previous byte was a backslash in a string
}

func (c *valueCounter) Read(p []byte) (int, error) {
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
		return 0, &http.MaxBytesError{Limit: api.MaxBody} // bodyProblem turns this into ErrBodyTooLarge.
	}
	return n, err
}
