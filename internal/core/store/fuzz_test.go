package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

// trials sets up a SQLite store. It returns a function that runs fn in a transaction and then rolls that back.
func trials(f *testing.F, setUp map[string]func(*Tx) error) func(t *testing.T, fn func(*Tx)) {
	f.Helper()
	s, err := connect(f.Context(), newFile(f))
	require.NoError(f, err)
	f.Cleanup(func() { require.NoError(f, s.release()) })
	require.NoError(f, s.transact(s.prepare))
	for tenant, fill := range setUp {
		require.NoError(f, s.transact(func(tx *Tx) error {
			previous := tx.setTenant(tenant)
			defer tx.setTenant(previous)
			return fill(tx)
		}))
	}
	return func(t *testing.T, fn func(*Tx)) {
		t.Helper()
		undo := errors.New("undo")
		defer s.writer.end()
		require.ErrorIs(t, s.transact(func(tx *Tx) error {
			fn(tx)
			return undo
		}), undo)
	}
}

func FuzzOnlyACursorThatWasGivenOutIsTaken(f *testing.F) {
	try := trials(f, map[string]func(*Tx) error{"": recording("a", api.SessionCreated{}, api.InputSent{})})
	for _, seed := range []string{".0", ".2", ".3", ".1.7", ".1.-7", ".+1", ".01", ".1.", "x.1", ".99999999999999999999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		try(t, func(tx *Tx) {
			c, err := tx.decode(tx.logID + rest)
			if err != nil {
				require.Contains(t, []string{"bad_cursor", "cursor_gone"}, api.AsProblem(err).Code)
				return
			}
			require.Equal(t, tx.logID+rest, tx.encode(c))
			require.True(t, c.seq >= 0 && c.seq <= 2 && c.listed >= 0, c)
		})
	})
}

func FuzzATextIsFoundByItselfAndNoQueryIsSyntax(f *testing.F) {
	try := trials(f, nil)
	f.Add(`Crème brûlée_2 "NEAR" İß`, `a* OR "b" -(c) ^d words:e`)
	f.Add("日本語のテキストabc ภาษาไทย 한글", "語*")
	f.Add(strings.Repeat("é", 80)+"*\x00\u0301*", "\xff'")
	f.Fuzz(func(t *testing.T, text, query string) {
		try(t, func(tx *Tx) {
			require.NoError(t, recording("a", api.SessionCreated{}, api.MessageCreated{ID: "m", Text: text})(tx))
			_, err := tx.Events().Search(api.SearchQuery{Text: query})
			require.NoError(t, err)
			page, err := tx.Events().Search(api.SearchQuery{Text: text})
			require.NoError(t, err)
			require.Len(t, page.Hits, min(len(searchTermsOf(text)), 1))
			for _, hit := range page.Hits {
				require.True(t, utf8.ValidString(hit.Snippet) && len(hit.Snippet) <= snippetBytes+2*len("…"), "%q", hit.Snippet)
			}
			for _, term := range searchTermsOf(query) {
				require.False(t, strings.ContainsAny(term.text, ` '"\:&|!()<*§`), "%q is syntax to one of the databases", term.text)
			}
		})
	})
}

func FuzzJSONComesBackAsItWasStored(f *testing.F) {
	for _, seed := range []string{`"\u0000"`, `["\\u0000", "\\\u0000", "\uFFFD", "\\uFFFD"]`, `"\ud83d\ude00\ud83d\uDE00\udc00\ud800\u0000"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, document []byte) {
		var want, got any
		if !utf8.Valid(document) || json.Unmarshal(document, &want) != nil {
			return
		}
		stored, err := asJSON{json.RawMessage(document)}.Value()
		require.NoError(t, err)
		require.NoError(t, asJSON{&got}.Scan(stored))
		require.Equal(t, want, got)
		for text := range stringsIn(fmt.Append(nil, stored)) {
			require.NotContains(t, text, "\x00", "PostgreSQL could not look into it")
		}
	})
}

func FuzzPlaceholdersAreNumberedAsSQLiteDoes(f *testing.F) {
	try := trials(f, nil)
	f.Add([]byte{0, 0, 1, 0, 12, 3, 0})
	f.Fuzz(func(t *testing.T, numbers []byte) {
		query, args := `SELECT ''`, []any{}
		for _, n := range numbers[:min(len(numbers), 50)] {
			query += " || ' ' || " + strings.Replace(fmt.Sprintf("?%d", n%16), "?0", "?", 1)
		}
		numbered, count := numberPlaceholders(query)
		for i := range count {
			args = append(args, i)
		}
		try(t, func(tx *Tx) {
			want, err := readColumn[string](tx.conn, query, args...)
			require.NoError(t, err)
			got, err := readColumn[string](tx.conn, numbered, args...)
			require.NoError(t, err)
			require.Equal(t, want, got)
		})
		require.Equal(t, strings.ReplaceAll(numbered, "?", "$"), rewriteForPostgres(query))
	})
}

// Each byte of a fuzz input selects one of the words in these statements.
var seedStatements = []string{
	`SELECT id FROM sessions WHERE id != 'x' OR 1 ORDER BY id`,
	`SELECT m.id FROM sessions AS s LEFT JOIN messages m ON 1 UNION ALL SELECT count(*) FROM events`,
	`SELECT ( SELECT max(id) FROM messages ) FROM ( SELECT sessions.id FROM sessions ) WHERE EXISTS ( SELECT 1 FROM messages )`,
	`UPDATE sessions SET status = ( SELECT max(id) FROM messages WHERE 1 ) WHERE 0 OR 1 RETURNING status`,
	`DELETE FROM messages RETURNING id`,
	`DELETE FROM messages --`,
	`SELECT id FROM /**/ sessions`,
	`SELECT id FROM main.sessions`,
	`SELECT id FROM [sessions]`,
	`SELECT m.id FROM 'sessions' , "messages" m`,
	`select id from SESSIONS ; DELETE FROM sessions`,
}

func FuzzAStatementNeitherSeesNorChangesAnotherTenant(f *testing.F) {
	try := trials(f, map[string]func(*Tx) error{
		"red":  recording("r", api.SessionCreated{}, api.MessageCreated{ID: "r1"}),
		"blue": recording("z", api.SessionCreated{}, api.MessageCreated{ID: "z1"}),
	})
	vocabulary := slices.Compact(slices.Sorted(strings.FieldsSeq(strings.Join(seedStatements, " "))))
	for _, statement := range seedStatements {
		var seed []byte
		for word := range strings.FieldsSeq(statement) {
			seed = append(seed, byte(slices.Index(vocabulary, word)))
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, choices []byte) {
		var words []string
		for _, choice := range choices[:min(len(choices), 24)] {
			words = append(words, vocabulary[int(choice)%len(vocabulary)])
		}
		query := strings.Join(words, " ")
		answerBeside := func(change string) (answer []string, err error) {
			try(t, func(tx *Tx) {
				blues := func() []string {
					rows, err := readColumn[string](tx.conn, `SELECT status || state FROM sessions WHERE tenant = 'blue' UNION ALL SELECT id FROM messages WHERE tenant = 'blue'`)
					require.NoError(t, err)
					return rows
				}
				require.NoError(t, tx.conn.script(change))
				before := blues()
				answer, err = readColumn[string](tx.ForTenant("red").conn, query)
				if err == nil {
					require.Equal(t, before, blues(), query)
				}
			})
			return answer, err
		}
		if with, err := answerBeside(`SELECT 1`); err == nil && query != "" {
			without, _ := answerBeside(`INSERT INTO meta VALUES ('pruning', '');
				DELETE FROM events WHERE tenant = 'blue'; DELETE FROM sessions WHERE tenant = 'blue'; DELETE FROM messages WHERE tenant = 'blue'`)
			require.ElementsMatch(t, without, with, query)
		}
	})
}
