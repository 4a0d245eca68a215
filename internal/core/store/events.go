package store

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"github.com/andon/andon/api"
)

// EventReader reads the event log and its search index.
type EventReader struct{ view View }

// Events returns the reader for this view.
func (v View) Events() EventReader { return EventReader{v} }

// Page reads a page of the log.
func (r EventReader) Page(query api.EventQuery) (api.EventPage, error) {
	page := api.EventPage{Events: []api.Event{}}
	head, err := r.view.head()
	if err != nil {
		return page, err
	}
	from, end := cursor{}, head
	if query.Reverse {
		from, end = cursor{seq: head + 1}, 0
	}
	if query.Cursor != "" {
		from, err = r.view.decode(query.Cursor)
		if err != nil {
			return page, err
		}
	}

	wanted := span{sessionID: query.SessionID, types: query.Types, from: from.seq, reverse: query.Reverse}
	limit := cmp.Or(query.Limit, api.MaxPage)
	text := strings.ToLower(query.Text)
	size := 0
	wanted.short = !query.Reverse && head-from.seq <= shortSpan
	stride := limit + 1
	if text != "" {
		stride = api.MaxPage
	}
	for rows, err := range r.scan(wanted, stride) {
		if err != nil {
			return page, err
		}
		for _, stored := range rows {
			if !hasText(stored, text) {
				continue
			}
			page.More = len(page.Events) == limit || size > maxPageBytes
			if page.More {
				page.Cursor = page.Events[len(page.Events)-1].Cursor
				return page, nil
			}
			stored.Cursor = r.view.encode(cursor{seq: stored.Seq})
			event, err := stored.decode()
			if err != nil {
				return page, err
			}
			page.Events = append(page.Events, event)
			size += len(stored.payload)
		}
	}
	page.Cursor = r.view.encode(cursor{seq: end})
	return page, nil
}

// Has reports whether an event is among a session's last 10,000.
func (r EventReader) Has(sessionID, eventID string) (bool, error) {
	return r.view.conn.one(`SELECT 1 FROM (SELECT id FROM events WHERE session_id = ? ORDER BY seq DESC LIMIT 10000) latest WHERE id = ? LIMIT 1`,
		[]any{sessionID, eventID}, new(int))
}

// hasType reports whether wanted is empty, or has the event type or its noun (the part before the dot).
func hasType(eventType string, wanted []string) bool {
	noun, _, _ := strings.Cut(eventType, ".")
	return len(wanted) == 0 || slices.Contains(wanted, eventType) || slices.Contains(wanted, noun)
}

// hasText reports whether an event's type or one of its payload's strings contains text, which must be lower case.
func hasText(r row, text string) bool {
	if strings.Contains(r.Type, text) {
		return true
	}
	for value := range stringsIn(r.payload) {
		if strings.Contains(strings.ToLower(value), text) {
			return true
		}
	}
	return false
}

// stringsIn yields the string values of a JSON document, unescaped. It skips field names.
func stringsIn(document []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		tokens := json.NewDecoder(bytes.NewReader(document))
		for {
			token, err := tokens.Token()
			if err != nil {
				return
			}
			value, isString := token.(string)
			if isString && !bytes.HasPrefix(document[tokens.InputOffset():], []byte(":")) && !yield(value) {
				return
			}
		}
	}
}
