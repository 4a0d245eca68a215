package store

import (
	"regexp"
	"strconv"
	"strings"
)

// dialect is all that differs between the databases' SQL. Everything else is
// written once, as SQLite reads it.
type dialect struct {
	name         string
	beginWrite   string
	beginRead    string
	schema       *strings.Replacer   // respells statements that make tables
	query        func(string) string // respells the others
	isTenant     string              // the condition that confines a table, for a column and a placeholder
	tables       string              // lists the tables
	searchSchema string
	index        func(c conn, seq int64, words []string) error
	find         func(c conn, terms []term, before int64, limit int) ([]int64, error)
}

type translationKey struct {
	query    string
	confined bool
}

// translation is a statement as one database takes it.
type translation struct {
	sql         string
	takesTenant bool // as one more value
	writes      bool
}

func (c conn) translated(query string) (t translation, err error) {
	key := translationKey{query, c.tenant != ""}
	if known, ok := c.translations[key]; ok {
		return known, nil
	}
	// The core's own statements are checked too, so that any test finds one that can't be confined.
	numbered, count := numberPlaceholders(query)
	confined, err := confine(numbered, c.dialect.isTenant, "?"+strconv.Itoa(count+1))
	if err != nil {
		return t, err
	}
	t.takesTenant = key.confined && confined != numbered
	if t.takesTenant {
		query = confined
	}
	t.sql, t.writes = c.dialect.query(query), strings.Contains(query, "RETURNING")
	c.translations[key] = t
	return t, nil
}

var placeholder = regexp.MustCompile(`\?\d*`)

// numberPlaceholders turns each ? into ?N, and gives the highest N.
func numberPlaceholders(query string) (numbered string, count int) {
	numbered = placeholder.ReplaceAllStringFunc(query, func(mark string) string {
		n, err := strconv.Atoi(mark[1:])
		if err != nil {
			n = count + 1
		}
		count = max(count, n)
		return "?" + strconv.Itoa(n)
	})
	return numbered, count
}
