package server

import (
	"context"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/andon/andon/api"
)

const backupType = "application/vnd.sqlite3"

type searchInput struct {
	Text   string `query:"q" required:"true" minLength:"1" maxLength:"1000" doc:"Words that must all be there, in any letter case. One that ends in * stands for any that starts so."`
	Cursor string `query:"cursor" doc:"From an earlier answer. Without one, the newest hits come."`
	Limit  int    `query:"limit" minimum:"1" maximum:"100" doc:"By default, 20."`
}

type pruneInput struct {
	NonceParam
	Body api.Prune
}

func (s *server) addStoreRoutes() {
	answer(s, operation("GET /usage", "getUsage", http.StatusOK, "Say what the sessions that were removed used"),
		func(ctx context.Context, _ *struct{}) (api.UsageReport, error) { return s.core.Query.Usage(ctx) })

	answer(s, operation("GET /search", "search", http.StatusOK, "Search every session's title, messages and tool calls"),
		func(ctx context.Context, in *searchInput) (api.HitPage, error) {
			return s.core.Query.Search(ctx, api.SearchQuery(*in))
		})

	answer(s, operation("POST /prune", "prune", http.StatusOK, "Remove old sessions, and delete their history"),
		func(ctx context.Context, in *pruneInput) (api.PruneReport, error) {
			return s.core.Pruner.Prune(ctx, in.caller(ctx), in.Body)
		})

	handle(s, only(administrator, answering(operation("GET /backup", "backup", http.StatusOK, "Copy the whole store"),
		map[string]*huma.Schema{backupType: {Type: huma.TypeString, Format: "binary"}})),
		func(ctx context.Context, _ *struct{}) (*huma.StreamResponse, error) {
			file, err := s.core.Backup(ctx)
			return raw(func(w http.ResponseWriter, _ *http.Request) {
				if info, err := file.Stat(); err == nil {
					w.Header().Set("Content-Length", strconv.FormatInt(info.Size(), 10))
				}
				sendAll(w, backupType, file)
			}), err
		})
}
