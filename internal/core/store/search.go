package store

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/andon/andon/api"
)

// maxIndexedBytes limits the total size of one event's distinct words. PostgreSQL accepts up to 1 MiB.
const maxIndexedBytes = 900 << 10

// searchableText returns the text by which an event can be found. The text is empty if events of that type are not
// searchable.
func searchableText(payload api.Payload) (api.HitKind, string) {
	traits := api.TraitsOf(payload)
	if traits.Search == "" {
		return "", ""
	}
	// A tool call is also found by its name and arguments, and its output may have colour codes.
	switch e := payload.(type) {
	case api.ToolStarted:
		parts := []string{e.Name, e.Title}
		for argument := range stringsIn([]byte(e.Input)) {
			if argument != e.Title {
				parts = append(parts, argument)
			}
		}
		return traits.Search, strings.Join(slices.Compact(parts), " ")
	case api.ToolFinished:
		return traits.Search, ansi.Strip(e.Output)
	}
	return traits.Search, traits.Text
}

// tenantWord returns a marker that is indexed with each of a tenant's events. No text can produce it, because § is
// not a letter.
func tenantWord(tenant string) string { return fmt.Sprintf("§t%.8x", sha256.Sum256([]byte(tenant))) }

func (p projector) projectSearch(event api.Event) error {
	if _, removed := event.Payload.(api.SessionRemoved); removed {
		return p.tx.conn.acrossTenants().exec(`DELETE FROM search WHERE rowid IN (SELECT seq FROM events WHERE session_id = ? AND seq < ?)`,
			event.SessionID, event.Seq)
	}
	_, text := searchableText(event.Payload)
	if text == "" {
		return nil
	}
	words := []string{tenantWord(event.Tenant)}
	seen := map[string]bool{}
	size := 0
	for w := range wordsOf(text) {
		if seen[w.text] {
			continue
		}
		size += len(w.text)
		if size > maxIndexedBytes {
			break
		}
		words = append(words, w.text)
		seen[w.text] = true
	}
	return p.tx.conn.dialect.index(p.tx.conn, event.Seq, words)
}

// Search reads a page of the titles, messages and tool calls that have every word of a text.
func (r EventReader) Search(query api.SearchQuery) (api.HitPage, error) {
	page := api.HitPage{Hits: []api.Hit{}}
	limit := cmp.Or(query.Limit, api.DefaultHits)
	head, err := r.view.head()
	before := cursor{seq: head + 1}
	if err == nil && query.Cursor != "" {
		before, err = r.view.decode(query.Cursor)
	}
	page.Cursor = r.view.encode(cursor{})
	terms := searchTermsOf(query.Text)
	if err != nil || len(terms) == 0 {
		return page, err
	}
	wanted := slices.Clone(terms)
	if r.view.conn.tenant != "" {
		wanted = append(wanted, searchTerm{text: tenantWord(r.view.conn.tenant)})
	}
	seqs, err := r.view.conn.dialect.find(r.view.conn, wanted, before.seq, limit+1)
	if err != nil || len(seqs) == 0 {
		return page, err
	}
	page.More = len(seqs) > limit
	if page.More {
		seqs = seqs[:limit]
		page.Cursor = r.view.encode(cursor{seq: seqs[limit-1]})
	}
	for some := range slices.Chunk(seqs, api.DefaultHits) { // One event can be a megabyte or more.
		hits, err := r.hits(some, terms)
		if err != nil {
			return page, err
		}
		page.Hits = append(page.Hits, hits...)
	}
	return page, nil
}

func (r EventReader) hits(seqs []int64, terms []searchTerm) ([]api.Hit, error) {
	hits := []api.Hit{}
	rows, err := r.fetch(seqs, true)
	if err != nil {
		return nil, err
	}
	titles, err := r.titlesOf(rows)
	if err != nil {
		return nil, err
	}
	for _, stored := range rows {
		event, err := stored.decode()
		if err != nil {
			return nil, err
		}
		if title, seen := titles[stored.SessionID]; seen {
			kind, text := searchableText(event.Payload)
			hits = append(hits, api.Hit{SessionID: stored.SessionID, Title: title, Seq: stored.Seq, Time: stored.Time, Kind: kind, Snippet: snippet(text, terms)})
		}
	}
	return hits, nil
}

// titlesOf reads the titles of the sessions of some events. It does not check their tenant, so the events must
// have been found through this view.
func (r EventReader) titlesOf(rows []row) (map[string]string, error) {
	ids := []string{}
	titles := map[string]string{}
	for _, stored := range rows {
		ids = append(ids, stored.SessionID)
	}
	return titles, r.view.conn.acrossTenants().each(`SELECT id, state ->> 'title' FROM sessions WHERE id IN (SELECT value FROM json_each(?))`,
		[]any{asJSON{ids}}, func(found scanner) (bool, error) {
			var id, title string
			err := found.Scan(&id, &title)
			titles[id] = title
			return true, err
		})
}
