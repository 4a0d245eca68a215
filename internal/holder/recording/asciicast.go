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

// resetTerminal cancels any unfinished escape sequence, and then resets the terminal.
const resetTerminal = "\x18\x1bc"

const castVersion = 2

type castHeader struct {
	Version   int   `json:"version"`
	Width     int   `json:"width"`
	Height    int   `json:"height"`
	Timestamp int64 `json:"timestamp,omitempty"`
	Truncated bool  `json:"truncated,omitempty"`
}

// castWriter turns records into the lines of an asciicast v2 file.
type castWriter struct {
	lines     *json.Encoder
	truncated bool
	start     time.Time // zero until the header is written
	elapsed   time.Duration
	size      api.Size
	partial   []byte // the start of a character whose end is in the next record
}

// WriteAsciicast writes the recording as asciicast v2. That is a text format, so bytes
// that are not UTF-8 become U+FFFD.
func (r *Reader) WriteAsciicast(w io.Writer) error {
	c := &castWriter{lines: json.NewEncoder(w), truncated: r.Truncated}
	c.lines.SetEscapeHTML(false)
	for rec := range r.records(&position{needsKeyframe: true}) {
		if err := c.writeRecord(rec); err != nil {
			return err
		}
	}
	if err := r.readError(); err != nil {
		return err
	}
	if c.start.IsZero() {
		return c.lines.Encode(castHeader{Version: castVersion, Width: api.DefaultCols, Height: api.DefaultRows})
	}
	return c.writeEvent(kindOutput, string(c.partial))
}

func (c *castWriter) writeRecord(rec record) error {
	if c.start.IsZero() {
		if err := c.writeHeader(rec); err != nil {
			return err
		}
	}
	// The clock may have been set back, but the times in a cast must never decrease.
	c.elapsed = max(c.elapsed, rec.time.Sub(c.start))
	if rec.hasSize() && rec.size() != c.size {
		c.size = rec.size()
		if err := c.writeEvent(kindSize, fmt.Sprintf("%dx%d", c.size.Cols, c.size.Rows)); err != nil {
			return err
		}
	}
	switch rec.kind {
	case kindOutput:
		return c.writeOutput(rec.data)
	case kindMarker:
		return c.writeEvent(kindMarker, string(rec.data))
	case kindRestart:
		// The keyframe that starts a new run is empty, so that run continues below the previous one.
		if len(rec.drawing()) > 0 {
			c.partial = nil
			return c.writeOutput(slices.Concat([]byte(resetTerminal), rec.drawing()))
		}
	}
	return nil
}

func (c *castWriter) writeHeader(rec record) error {
	c.start = rec.time
	c.size = api.Size{Cols: api.DefaultCols, Rows: api.DefaultRows}
	if rec.hasSize() {
		c.size = rec.size()
	}
	err := c.lines.Encode(castHeader{
		Version:   castVersion,
		Width:     c.size.Cols,
		Height:    c.size.Rows,
		Timestamp: c.start.Unix(),
		Truncated: c.truncated,
	})
	if err == nil && c.truncated {
		err = c.writeEvent(kindMarker, noticeDropped)
	}
	return err
}

func (c *castWriter) writeOutput(data []byte) error {
	text := slices.Concat(c.partial, data)
	whole := len(text) - PartialRune(text)
	c.partial = text[whole:]
	return c.writeEvent(kindOutput, string(text[:whole]))
}

func (c *castWriter) writeEvent(kind byte, text string) error {
	if text == "" {
		return nil
	}
	return c.lines.Encode([]any{c.elapsed.Seconds(), string(kind), text})
}

// PartialRune returns the number of bytes at the end of output that begin a UTF-8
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
