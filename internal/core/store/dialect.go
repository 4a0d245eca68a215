package store

import (
	"regexp"
	"strconv"
	"strings"
)

// dialect holds everything in which the SQL of the two databases differs. All other SQL is written once, in
// SQLite's syntax.
type dialect struct {
	name         string
	beginWrite   string
	beginRead    string
	schema       *strings.Replacer   // rewrites statements that create tables
	query        func(string) string // rewrites all other statements
	isTenant     string              // the format of the condition that selects a tenant's rows; it takes a column and a placeholder
	tables       string              // a query that lists the tables
	searchSchema string
	index        func(c conn, seq int64, words []string) error
	find         func(c conn, terms []searchTerm, before int64, limit int) ([]int64, error)
}

type translationKey struct {
	query    string
	confined bool
}

// translation is a statement, rewritten for one database.
type translation struct {
	sql         string
	takesTenant bool // the tenant must be added as the last argument
	writes      bool
}

// translated rewrites a query for this database and, if c has a tenant, restricts it to that tenant. Results are
// cached.
func (c conn) translated(query string) (t translation, err error) {
	key := translationKey{query, c.tenant != ""}
	if known, ok := c.translations[key]; ok {
		return known, nil
	}
	// A statement is checked even if there is no tenant. That way, any test that runs the statement fails if it can't
	// be restricted to a tenant.
	numbered, count := numberPlaceholders(query)
	confined, err := restrictToTenant(numbered, c.dialect.isTenant, "?"+strconv.Itoa(count+1))
	if err != nil {
		return t, err
	}
	t.takesTenant = key.confined && confined != numbered
	if t.takesTenant {
		query = confined
	}
	t.sql = c.dialect.query(query)
	t.writes = strings.Contains(query, "RETURNING")
	c.translations[key] = t
	return t, nil
}

var placeholder = regexp.MustCompile(`\?\d*`)

// numberPlaceholders turns each ? into ?N. It also returns the highest N.
func numberPlaceholders(query string) (numbered string, count int) {
	numbered = placeholder.ReplaceAllStringFunc(query, func(match string) string {
		n, err := strconv.Atoi(match[1:])
		if err != nil {
			n = count + 1
		}
		count = max(count, n)
		return "?" + strconv.Itoa(n)
	})
	return numbered, count
}
