package server

import (
	"io"
	"net/http"
	"time"

	"github.com/andon/andon/api"
)

// bodyPatience lets the largest body come over a slow line.
const bodyPatience = 2 * time.Minute

var errBodyTooLarge = api.TooLarge("the request body is larger than the limit of %d bytes, or of %d values", api.MaxBody, api.MaxValues)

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
