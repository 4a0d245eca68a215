package store

import (
	"strconv"
	"strings"
)

// The search index has a row of words for each event that can be found. Its rowid is the event's seq.

// ftsSchema is SQLite's index. Its pages are small, because FTS5 skips through the rows of a common word one page
// at a time.
const ftsSchema = `
DROP TABLE IF EXISTS search;
CREATE VIRTUAL TABLE search USING fts5(words, content = '', contentless_delete = 1, detail = none, tokenize = 'ascii');
INSERT INTO search (search, rank) VALUES ('pgsz', 256);`

func indexInFTS(c conn, seq int64, words []string) error {
	return c.exec(`INSERT INTO search (rowid, words) VALUES (?, ?)`, seq, strings.Join(words, " "))
}

func findInFTS(c conn, terms []searchTerm, before int64, limit int) ([]int64, error) {
	return readColumn[int64](c, `SELECT rowid FROM search WHERE search MATCH ? AND rowid < ? ORDER BY rowid DESC LIMIT ?`,
		joinTerms(terms, `"`, "*", " AND "), before, limit)
}

// joinTerms writes terms in a database's query syntax, given its quote, its prefix marker and its AND operator.
func joinTerms(terms []searchTerm, quote, prefix, and string) string {
	spelled := make([]string, len(terms))
	for i, t := range terms {
		spelled[i] = quote + t.text + quote
		if t.prefix {
			spelled[i] += prefix
		}
	}
	return strings.Join(spelled, and)
}

// ginSchema is PostgreSQL's index. Its pending list is kept short, because every search reads all of it.
const ginSchema = `
DROP TABLE IF EXISTS search;
CREATE TABLE search (rowid INTEGER PRIMARY KEY, words tsvector NOT NULL);
CREATE INDEX search_by_word ON search USING gin (words) WITH (gin_pending_list_limit = 256);`

// GIN can't return the newest matches without finding all of them. So the log is divided into segments, each row
// also has a marker word for its segment, and a search tries the latest segments first. Only a search for rare
// words ends up reading the whole index.
const segmentLength = 2048

// segmentsPerRound is how many segments each round of a search covers. One more round covers all the rest.
var segmentsPerRound = []int64{2, 8, 32}

func segmentWord(segment int64) string { return "§s" + strconv.FormatInt(segment, 10) }

func indexInGIN(c conn, seq int64, words []string) error {
	return c.exec(`INSERT INTO search VALUES (?, CAST(CAST(? AS TEXT) AS tsvector))`, seq, segmentWord(seq/segmentLength)+" "+strings.Join(words, " "))
}

func findInGIN(c conn, terms []searchTerm, before int64, limit int) (found []int64, _ error) {
	for round := 0; len(found) < limit && before > 1; round++ {
		query := joinTerms(terms, "'", ":*", " & ")
		var next int64
		if round < len(segmentsPerRound) {
			newest := (before - 1) / segmentLength
			oldest := max(newest-segmentsPerRound[round]+1, 0)
			var segments []string
			for segment := oldest; segment <= newest; segment++ {
				segments = append(segments, segmentWord(segment))
			}
			query += " & (" + strings.Join(segments, " | ") + ")"
			next = oldest * segmentLength
		}
		// The + 0 keeps the planner from walking the primary key instead.
		more, err := readColumn[int64](c, `
			SELECT rowid FROM search WHERE words @@ CAST(CAST(? AS TEXT) AS tsquery) AND rowid + 0 < ?
			ORDER BY rowid + 0 DESC LIMIT ?`, query, before, limit-len(found))
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
		before = next
	}
	return found, nil
}
