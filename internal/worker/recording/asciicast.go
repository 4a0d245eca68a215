package recording

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/andon/andon/api"
)

type castHeader struct {
	Version   int   `json:"version"`
	Width     int   `json:"width"`
	Height    int   `json:"height"`
	Timestamp int64 `json:"timestamp,omitempty"`
	Truncated bool  `json:"truncated,omitempty"`
}

// cast turns records into the lines of an asciicast v2 file.
type cast struct {
	lines     *json.Encoder
	truncated bool
	start     time.Time // zero until the header is written
	elapsed   time.Duration
	size      api.Size
	partial   []byte // the start of a character whose end is in the next record
}

// WriteAsciicast writes the recording as asciicast v2. That is text, so bytes
// that are not UTF-8 become U+FFFD.
func (r *Reader) WriteAsciicast(w io.Writer) error {
	c := &cast{lines: json.NewEncoder(w), truncated: r.Truncated}
	c.lines.SetEscapeHTML(false)
	if err := r.each(0, c.add); err != nil {
		return err
	}
	if c.start.IsZero() {
		return c.lines.Encode(castHeader{Version: 2, Width: api.DefaultCols, Height: api.DefaultRows})
	}
	return c.event(kindOutput, string(c.partial))
}

func (c *cast) add(rec record) error {
	if c.start.IsZero() {
		return c.begin(rec)
	}
	// The clock may have been set back, but a cast's time only goes on.
	c.elapsed = max(c.elapsed, rec.time.Sub(c.start))
	switch rec.kind {
	case kindSize:
		if rec.size() == c.size {
			return nil
		}
		c.size = rec.size()
		return c.event(kindSize, fmt.Sprintf("%dx%d", c.size.Cols, c.size.Rows))
	case kindOutput:
		text := slices.Concat(c.partial, rec.data)
		whole := len(text) - PartialRune(text)
		c.partial = text[whole:]
		return c.event(kindOutput, string(text[:whole]))
	default:
		return c.event(rec.kind, string(rec.data))
	}
}

func (c *cast) begin(rec record) error {
	if rec.kind != kindSize {
		return nil
	}
	c.start, c.size = rec.time, rec.size()
	err := c.lines.Encode(castHeader{2, c.size.Cols, c.size.Rows, c.start.Unix(), c.truncated})
	if err == nil && c.truncated {
		err = c.event(kindMarker, "earlier output was dropped")
	}
	return err
}

func (c *cast) event(kind byte, text string) error {
	if text == "" {
		return nil
	}
	return c.lines.Encode([]any{c.elapsed.Seconds(), string(kind), text})
}

// PartialRune counts the bytes at the end of output that begin a UTF-8
// character without finishing it.
func PartialRune(output []byte) int {
	for n := 1; n < utf8.UTFMax && n <= len(output); n++ {
		if tail := output[len(output)-n:]; utf8.RuneStart(tail[0]) {
			if utf8.FullRune(tail) {
				return 0
			}
			return n
		}
	}
	return 0
}
