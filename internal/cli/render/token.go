package render

import (
	"time"

	"github.com/andon/andon/api"
)

// TokenTable returns the table of andon token.
func TokenTable(tokens []api.TokenInfo) Table {
	var t Table
	t.Add("ID", "NAME", "ROLE", "TENANT", "MADE", "BY")
	for _, token := range tokens {
		t.Add(token.ID, token.Name, string(token.Role), token.Tenant, token.CreatedAt.Local().Format(time.DateOnly), token.CreatedBy)
	}
	return t
}
