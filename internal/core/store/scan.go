package store

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/andon/andon/api"
)

const (
	// maxPageBytes ends a page early when its items are large.
	maxPageBytes = 4 << 20
	// shortSpan is how many events are quicker to look through than to look up by type.
	shortSpan = 2000
)

// row is an event whose payload is still JSON.
type row struct {
	api.Event
	payload []byte
}

func (r row) decode() (_ api.Event, err error) {
	r.Payload, err = api.DecodePayload(r.Type, r.payload)
	return r.Event, err
}

// span is a part of the log.
type span struct {
	sessionID string
	types     []string // whole types or nouns; none for all
	from      int64    // it starts beyond this seq
	reverse   bool
	short     bool
}

// entry is an event that has been found, and not yet fetched.
type entry struct{ seq, size int64 }

// scan walks a span, up to stride events and about maxPageBytes at a time.
func (r EventReader) scan(s span, stride int) iter.Seq2[[]row, error] {
	return func(yield func([]row, error) bool) {
		for {
			entries, err := r.entries(s, stride)
			if err != nil {
				yield(nil, err)
				return
			}
			for rest := entries; len(rest) > 0; {
				var seqs []int64
				for size := int64(0); len(rest) > 0 && size <= maxPageBytes; rest = rest[1:] {
					seqs, size = append(seqs, rest[0].seq), size+rest[0].size
				}
				if rows, err := r.fetch(seqs, s.reverse); !yield(rows, err) || err != nil {
					return
				}
			}
			if len(entries) < stride {
				return
			}
			s.from = entries[stride-1].seq
		}
	}
}

// entries finds the first events of a span, by an index that skips the rest of the log.
func (r EventReader) entries(s span, limit int) ([]entry, error) {
	c, filter, args := r.view.conn, `WHERE TRUE`, []any{}
	if s.sessionID != "" {
		if seen, err := r.view.Sessions().EverExisted(s.sessionID); !seen {
			return nil, err
		}
		c, filter, args = c.acrossTenants(), `WHERE session_id = ?`, append(args, s.sessionID)
	} else if len(s.types) > 0 && !s.short {
		return r.entriesByType(s, limit)
	}
	if len(s.types) > 0 { // The || keeps the index of types out of it.
		filter, args = filter+` AND type || '' IN (SELECT value FROM json_each(?))`, append(args, asJSON{typesOf(s.types)})
	}
	return findEntries(c, s, s.end(), limit, filter, args...)
}

// entriesByType merges the runs that the index has for each type and tenant.
func (r EventReader) entriesByType(s span, limit int) (found []entry, err error) {
	tenants := []string{r.view.conn.tenant}
	if r.view.conn.tenant == "" {
		tenants, err = r.tenants()
		if err != nil {
			return nil, err
		}
	}
	end := s.end()
	for _, tenant := range tenants {
		for _, eventType := range typesOf(s.types) {
			run, err := findEntries(r.view.conn.acrossTenants(), s, end, limit, `INDEXED BY events_by_type WHERE type = ? AND tenant = ?`, eventType, tenant)
			if err != nil {
				return nil, err
			}
			found = append(found, run...)
			slices.SortFunc(found, func(a, b entry) int { return cmp.Compare(a.seq, b.seq) })
			if s.reverse {
				slices.Reverse(found)
			}
			if len(found) >= limit {
				found, end = found[:limit], found[limit-1].seq
			}
		}
	}
	return found, nil
}

func (s span) end() int64 {
	if s.reverse {
		return 0
	}
	return math.MaxInt64
}

func findEntries(c conn, s span, end int64, limit int, filter string, args ...any) (found []entry, err error) {
	low, high, order := s.from, end, ` ORDER BY seq`
	if s.reverse {
		low, high, order = end, s.from, ` ORDER BY seq DESC`
	}
	err = c.each(`SELECT seq, octet_length(payload) FROM events `+filter+` AND seq > ? AND seq < ?`+order+` LIMIT ?`,
		append(args, low, high, limit), func(row scanner) (bool, error) {
			var e entry
			err := row.Scan(&e.seq, &e.size)
			found = append(found, e)
			return true, err
		})
	return found, err
}

// fetch reads events that were found through this view.
func (r EventReader) fetch(seqs []int64, reverse bool) (rows []row, err error) {
	err = r.view.conn.acrossTenants().each(`
		SELECT seq, id, session_id, tenant, actor, time, type, payload, schema_version FROM events
		WHERE seq IN (SELECT CAST(value AS BIGINT) FROM json_each(?)) ORDER BY seq`,
		[]any{asJSON{seqs}}, func(found scanner) (bool, error) {
			var stored row
			var micros int64
			var payload string
			err := found.Scan(&stored.Seq, &stored.ID, &stored.SessionID, &stored.Tenant, &stored.Actor, &micros, &stored.Type, &payload, &stored.SchemaVersion)
			stored.Time, stored.payload = time.UnixMicro(micros).UTC(), storedJSON(payload)
			rows = append(rows, stored)
			return true, err
		})
	if reverse {
		slices.Reverse(rows)
	}
	return rows, err
}

// tenants lists those that have events, with one step in an index for each.
func (r EventReader) tenants() ([]string, error) {
	return column[string](r.view.conn, `
		WITH RECURSIVE found (name) AS (
		    SELECT min(tenant) FROM events
		    UNION ALL SELECT (SELECT min(tenant) FROM events WHERE tenant > name) FROM found WHERE name IS NOT NULL)
		SELECT name FROM found WHERE name IS NOT NULL`)
}

// typesOf spells out nouns. The list is never nil.
func typesOf(wanted []string) []string {
	types := []string{}
	for _, kind := range api.Payloads() {
		if hasType(kind.EventType(), wanted) {
			types = append(types, kind.EventType())
		}
	}
	return types
}
