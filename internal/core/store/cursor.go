package store

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/andon/andon/api"
)

// cursor is a position in the log. Its text form includes the log's id, so that a cursor from another log, such as a
// deleted store's log, is refused instead of being misread.
type cursor struct {
	seq int64
	// listed is the position of the last item read from a list, such as the list of sessions. A list's cursor can
	// therefore be used both to get the next page and to read new events from the log.
	listed int64
}

func (v View) encode(c cursor) string {
	text := v.logID + "." + strconv.FormatInt(c.seq, 10)
	if c.listed > 0 {
		text += "." + strconv.FormatInt(c.listed, 10)
	}
	return text
}

func (v View) decode(text string) (cursor, error) {
	logID, rest, _ := strings.Cut(text, ".")
	seq, listed, paged := strings.Cut(rest, ".")
	var c cursor
	var err error
	c.seq, err = strconv.ParseInt(seq, 10, 64)
	if err == nil && paged {
		c.listed, err = strconv.ParseInt(listed, 10, 64)
	}
	if err != nil || c.seq < 0 || len(logID) != len(v.logID) || v.encode(c) != v.logID+"."+rest {
		return c, api.NewProblem(http.StatusBadRequest, api.CodeBadCursor, "%.60q is not a cursor", text).
			WithHint("pass one from an earlier answer, or none")
	}
	head, err := v.head()
	if err == nil && (logID != v.logID || c.seq > head) {
		err = api.NewProblem(http.StatusGone, api.CodeCursorGone, "the cursor belongs to another event log").
			WithHint("fetch the sessions again, and go on from that answer's cursor")
	}
	return c, err
}

// head returns the sequence number of the last event of any tenant, or zero if the log is empty.
func (v View) head() (seq int64, err error) {
	_, err = v.conn.acrossTenants().one(`SELECT coalesce(max(seq), 0) FROM events`, nil, &seq)
	return seq, err
}

// Cursor returns the position of the end of the log, as this view sees it.
func (v View) Cursor() (string, error) {
	head, err := v.head()
	return v.encode(cursor{seq: head}), err
}
