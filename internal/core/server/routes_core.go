package server

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/server/limits"
)

var healthy = api.Health{Status: "ok"}

func addCoreRoutes(s *server) {
	// This route bypasses huma, so that it is not part of the document that it serves.
	openAPI := sync.OnceValues(OpenAPI)
	s.mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		document, err := openAPI()
		if err != nil {
			writeProblem(w, err)
			return
		}
		writeJSON(w, json.RawMessage(document))
	})
	s.policies["GET /openapi.json"] = policy{audience: anyone, load: limits.WorkerRead}

	addJSON(s, newRoute("GET /health", "getHealth", http.StatusOK, "Check that the core is alive").
		openTo(anyone).withLoad(limits.Light),
		func(context.Context, *struct{}) (api.Health, error) { return healthy, nil })

	addJSON(s, newRoute("GET /ready", "getReadiness", http.StatusOK, "Check that the core is the leader; 503 if it is not").
		openTo(anyone).withLoad(limits.Light),
		func(context.Context, *struct{}) (api.Health, error) { return healthy, nil })

	addRoute(s, newRoute("GET /metrics", "getMetrics", http.StatusOK, "Read the metrics, for Prometheus").
		openTo(administrator|scrapers).withLoad(limits.StoreRead).respondsWith(content{"text/plain": {Type: huma.TypeString}}),
		func(context.Context, *struct{}) (*huma.StreamResponse, error) {
			return rawResponse(func(w http.ResponseWriter, r *http.Request) { s.metrics.serve(w, r, s.core) }), nil
		})

	addJSON(s, newRoute("GET /info", "getInfo", http.StatusOK, "Describe the core, and the caller").
		openTo(people|workers).withLoad(limits.Light),
		func(ctx context.Context, _ *struct{}) (api.Info, error) {
			who := identityOf(ctx)
			info := api.Info{
				Version: s.options.Version, URL: s.options.URL, UI: s.options.UI != nil,
				Actor: who.Actor, Role: who.Role, Tenant: who.Tenant, Administrator: who.IsAdministrator(),
				DefaultAgent: s.core.DefaultAgent(),
			}
			if who.Tenant == api.DefaultTenant {
				info.DefaultRepo = s.core.Repos.Default()
			}
			return info, nil
		})

	addNoContent(s, newRoute("POST /shutdown", "shutdown", http.StatusNoContent, "Shut the core down; sessions keep running").
		openTo(administrator),
		func(context.Context, *struct{}) error {
			s.options.Shutdown()
			return nil
		})
}
