package server

import (
	"context"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/server/limits"
)

const backupType = "application/vnd.sqlite3"

type searchInput struct {
	Text   string `query:"q" required:"true" minLength:"1" maxLength:"1000" doc:"Words that must all match, in any letter case. A word that ends in * matches as a prefix."`
	Cursor string `query:"cursor" doc:"From an earlier response. Without one, the list starts at the newest hit."`
	Limit  int    `query:"limit" minimum:"1" maximum:"100" doc:"By default, 20."`
}

type pruneInput struct {
	IdempotencyKeyParam
	Body api.Prune
}

func addStoreRoutes(s *server) {
	addJSON(s, newRoute("GET /usage", "getUsage", http.StatusOK, "Read the usage of removed sessions"),
		func(ctx context.Context, _ *struct{}) (api.UsageReport, error) { return s.core.Query.Usage(ctx) })

	addJSON(s, newRoute("GET /search", "search", http.StatusOK, "Search every session's title, messages and tool calls").
		withLoad(limits.LogRead),
		func(ctx context.Context, in *searchInput) (api.HitPage, error) {
			return s.core.Query.Search(ctx, api.SearchQuery(*in))
		})

	addJSON(s, newRoute("POST /prune", "prune", http.StatusOK, "Remove old sessions, and delete their history"),
		func(ctx context.Context, in *pruneInput) (api.PruneReport, error) {
			return s.core.Pruner.Prune(ctx, in.caller(ctx), in.Body)
		})

	addRoute(s, newRoute("GET /backup", "backup", http.StatusOK, "Copy the whole store").
		openTo(administrator).withLoad(limits.Download).respondsWith(content{backupType: {Type: huma.TypeString, Format: "binary"}}),
		func(ctx context.Context, _ *struct{}) (*huma.StreamResponse, error) {
			file, err := s.core.Backup(ctx)
			return rawResponse(func(w http.ResponseWriter, _ *http.Request) {
				if info, err := file.Stat(); err == nil {
					w.Header().Set("Content-Length", strconv.FormatInt(info.Size(), 10))
				}
				sendFile(w, backupType, file)
			}), err
		})
}
