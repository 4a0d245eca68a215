package store

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/api"
)

// maxPageBytes ends a page early when its payloads are large.
const maxPageBytes = 4 << 20

// row is an event whose payload is still JSON.
type row struct {
	api.Event
	payload []byte
}

func (r row) decode() (_ api.Event, err error) {
	r.Payload, err = api.DecodePayload(r.Type, r.payload)
	return r.Event, err
}

// Events reads a page of the log.
func (v View) Events(query api.EventQuery) (api.EventPage, error) {
	page := api.EventPage{Events: []api.Event{}}
	head, err := v.head()
	if err != nil {
		return page, err
	}
	from, end := cursor{}, head
	if query.Reverse {
		from, end = cursor{seq: head + 1}, 0
	}
	if query.Cursor != "" {
		if from, err = v.decode(query.Cursor); err != nil {
			return page, err
		}
	}

	limit, size, text := cmp.Or(query.Limit, api.MaxPage), 0, strings.ToLower(query.Text)
	err = v.scan(query.SessionID, from.seq, query.Reverse, func(r row) (bool, error) {
		if !hasType(r.Type, query.Types) || !hasText(r, text) {
			return true, nil
		}
		if page.More = len(page.Events) == limit || size > maxPageBytes; page.More {
			end = page.Events[len(page.Events)-1].Seq
			return false, nil
		}
		r.Cursor = v.encode(cursor{seq: r.Seq})
		event, err := r.decode()
		page.Events, size = append(page.Events, event), size+len(r.payload)
		return true, err
	})
	page.Cursor = v.encode(cursor{seq: end})
	return page, err
}

// scan walks the log from beyond seq, until fn gives false.
func (v View) scan(sessionID string, seq int64, reverse bool, fn func(row) (bool, error)) error {
	query := `SELECT seq, id, session_id, tenant, actor, time, type, payload, schema_version FROM events WHERE `
	var args []any
	if sessionID != "" {
		query, args = query+`session_id = ? AND `, append(args, sessionID)
	}
	if reverse {
		query += `seq < ? ORDER BY seq DESC`
	} else {
		query += `seq > ? ORDER BY seq`
	}
	return v.conn.each(query, append(args, seq), func(rows scanner) (bool, error) {
		var r row
		var micros int64
		if err := rows.Scan(&r.Seq, &r.ID, &r.SessionID, &r.Tenant, &r.Actor, &micros, &r.Type, &r.payload, &r.SchemaVersion); err != nil {
			return false, err
		}
		r.Time = time.UnixMicro(micros).UTC()
		return fn(r)
	})
}

// TopicOf is what a reader of these types waits on. Most have no use for a wake at every key.
func TopicOf(types []string) Topic {
	if hasType(api.InputSent{}.EventType(), types) {
		return LogTopic
	}
	return NewsTopic
}

func hasType(eventType string, wanted []string) bool {
	noun, _, _ := strings.Cut(eventType, ".")
	return len(wanted) == 0 || slices.Contains(wanted, eventType) || slices.Contains(wanted, noun)
}

// hasText looks for lower-case text in an event's type and in its payload's
// strings. Field names and JSON's escapes are no part of what a person sees.
func hasText(r row, text string) bool {
	if strings.Contains(r.Type, text) {
		return true
	}
	tokens := json.NewDecoder(bytes.NewReader(r.payload))
	for {
		token, err := tokens.Token()
		if err != nil {
			return false
		}
		value, isString := token.(string)
		if isString && r.payload[tokens.InputOffset()] != ':' && strings.Contains(strings.ToLower(value), text) {
			return true
		}
	}
}
