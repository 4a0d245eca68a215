package store

import (
	"strconv"
	"strings"
)

// The search index has a row of words for each event that can be found. Its rowid is the event's seq.

// FTS5 skips through a common word's rows a page at a time, so its pages are small.
const ftsSchema = `
DROP TABLE IF EXISTS search;
CREATE VIRTUAL TABLE search USING fts5(words, content = '', contentless_delete = 1, detail = none, tokenize = 'ascii');
INSERT INTO search (search, rank) VALUES ('pgsz', 256);`

func indexInFTS(c conn, seq int64, words []string) error {
	return c.exec(`INSERT INTO search (rowid, words) VALUES (?, ?)`, seq, strings.Join(words, " "))
}

func findInFTS(c conn, terms []term, before int64, limit int) ([]int64, error) {
	return column[int64](c, `SELECT rowid FROM search WHERE search MATCH ? AND rowid < ? ORDER BY rowid DESC LIMIT ?`,
		spell(terms, `"`, "*", " AND "), before, limit)
}

func spell(terms []term, quote, prefix, and string) string {
	spelled := make([]string, len(terms))
	for i, t := range terms {
		spelled[i] = quote + t.text + quote
		if t.prefix {
			spelled[i] += prefix
		}
	}
	return strings.Join(spelled, and)
}

// Each search reads the whole pending list, so that is kept short.
const ginSchema = `
DROP TABLE IF EXISTS search;
CREATE TABLE search (rowid INTEGER PRIMARY KEY, words tsvector NOT NULL);
CREATE INDEX search_by_word ON search USING gin (words) WITH (gin_pending_list_limit = 256);`

// GIN can't give the newest matches without finding them all. So each row also
// has a word for its stretch of the log, and a search asks for the latest
// stretches first. Only rare words get as far as the whole index.
const stretchLength = 2048

var stretchesAsked = []int64{2, 8, 32}

func stretchWord(stretch int64) string { return "§s" + strconv.FormatInt(stretch, 10) }

func indexInGIN(c conn, seq int64, words []string) error {
	return c.exec(`INSERT INTO search VALUES (?, CAST(CAST(? AS TEXT) AS tsvector))`, seq, stretchWord(seq/stretchLength)+" "+strings.Join(words, " "))
}

func findInGIN(c conn, terms []term, before int64, limit int) (found []int64, _ error) {
	for round := 0; len(found) < limit && before > 1; round++ {
		query, next := spell(terms, "'", ":*", " & "), int64(0)
		if round < len(stretchesAsked) {
			newest := (before - 1) / stretchLength
			oldest := max(newest-stretchesAsked[round]+1, 0)
			var stretches []string
			for stretch := oldest; stretch <= newest; stretch++ {
				stretches = append(stretches, stretchWord(stretch))
			}
			query, next = query+" & ("+strings.Join(stretches, " | ")+")", oldest*stretchLength
		}
		// The + 0 keeps the planner from walking the primary key instead.
		more, err := column[int64](c, `
			SELECT rowid FROM search WHERE words @@ CAST(CAST(? AS TEXT) AS tsquery) AND rowid + 0 < ?
			ORDER BY rowid + 0 DESC LIMIT ?`, query, before, limit-len(found))
		if err != nil {
			return nil, err
		}
		found, before = append(found, more...), next
	}
	return found, nil
}
