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
	// shortSpan is a number of events. In a span up to this long, reading every event is faster than using the index
	// of types.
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

// span selects a part of the log.
type span struct {
	sessionID string
	types     []string // event types or their nouns; empty for all
	from      int64    // the span starts after this seq, or before it in reverse
	reverse   bool
	short     bool // it covers at most shortSpan events
}

// entry is the seq and payload size of an event that has been found but not yet fetched.
type entry struct{ seq, size int64 }

// scan yields the events of a span in chunks. A chunk ends after stride events, or after about maxPageBytes.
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
					seqs = append(seqs, rest[0].seq)
					size += rest[0].size
				}
				rows, err := r.fetch(seqs, s.reverse)
				if !yield(rows, err) || err != nil {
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

// entries finds the first events of a span. It uses an index, so it does not read the rest of the log.
func (r EventReader) entries(s span, limit int) ([]entry, error) {
	c := r.view.conn
	filter, args := `WHERE TRUE`, []any{}
	if s.sessionID != "" {
		if seen, err := r.view.Sessions().EverExisted(s.sessionID); !seen {
			return nil, err
		}
		c = c.acrossTenants()
		filter, args = `WHERE session_id = ?`, append(args, s.sessionID)
	} else if len(s.types) > 0 && !s.short {
		return r.entriesByType(s, limit)
	}
	if len(s.types) > 0 { // The || stops the planner from using the index of types.
		filter, args = filter+` AND type || '' IN (SELECT value FROM json_each(?))`, append(args, asJSON{typesOf(s.types)})
	}
	return findEntries(c, s, s.end(), limit, filter, args...)
}

// entriesByType queries the index of types once for each type and tenant, and merges the results.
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
				found = found[:limit]
				end = found[limit-1].seq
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

// fetch reads events by seq. It does not check their tenant, so the seqs must have been found through this view.
func (r EventReader) fetch(seqs []int64, reverse bool) (rows []row, err error) {
	err = r.view.conn.acrossTenants().each(`
		SELECT seq, id, session_id, tenant, actor, time, type, payload, schema_version FROM events
		WHERE seq IN (SELECT CAST(value AS BIGINT) FROM json_each(?)) ORDER BY seq`,
		[]any{asJSON{seqs}}, func(found scanner) (bool, error) {
			var stored row
			var micros int64
			var payload string
			err := found.Scan(&stored.Seq, &stored.ID, &stored.SessionID, &stored.Tenant, &stored.Actor, &micros, &stored.Type, &payload, &stored.SchemaVersion)
			stored.Time = time.UnixMicro(micros).UTC()
			stored.payload = storedJSON(payload)
			rows = append(rows, stored)
			return true, err
		})
	if reverse {
		slices.Reverse(rows)
	}
	return rows, err
}

// tenants lists the tenants that have events. It takes one index lookup for each.
func (r EventReader) tenants() ([]string, error) {
	return readColumn[string](r.view.conn, `
		WITH RECURSIVE found (name) AS (
		    SELECT min(tenant) FROM events
		    UNION ALL SELECT (SELECT min(tenant) FROM events WHERE tenant > name) FROM found WHERE name IS NOT NULL)
		SELECT name FROM found WHERE name IS NOT NULL`)
}

// typesOf expands nouns, such as "turn", into their event types. The returned slice is never nil.
func typesOf(wanted []string) []string {
	types := []string{}
	for _, kind := range api.Payloads() {
		if hasType(kind.EventType(), wanted) {
			types = append(types, kind.EventType())
		}
	}
	return types
}
