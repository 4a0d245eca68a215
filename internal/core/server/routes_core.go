package server

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/andon/andon/api"
)

var healthy = api.Health{Status: "ok"}

func (s *server) addCoreRoutes() {
	describe := sync.OnceValues(OpenAPI)
	s.routes.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		if document, err := describe(); err != nil {
			writeProblem(w, err)
		} else {
			writeJSON(w, json.RawMessage(document))
		}
	})
	s.allowed["GET /openapi.json"] = anyone

	answer(s, only(anyone, operation("GET /health", "getHealth", http.StatusOK, "Say that the core is alive")),
		func(context.Context, *struct{}) (api.Health, error) { return healthy, nil })

	answer(s, only(anyone, operation("GET /ready", "getReadiness", http.StatusOK, "Say that the core leads; 503 if it does not")),
		func(context.Context, *struct{}) (api.Health, error) { return healthy, nil })

	handle(s, only(administrator|scrapers, answering(operation("GET /metrics", "getMetrics", http.StatusOK, "Read the metrics, for Prometheus"),
		map[string]*huma.Schema{"text/plain": {Type: huma.TypeString}})),
		func(context.Context, *struct{}) (*huma.StreamResponse, error) {
			return raw(func(w http.ResponseWriter, r *http.Request) { s.metrics.serve(w, r, s.core) }), nil
		})

	answer(s, only(people|workers, operation("GET /info", "getInfo", http.StatusOK, "Describe the core, and the caller")),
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

	act(s, only(administrator, operation("POST /shutdown", "shutdown", http.StatusNoContent, "End the core; sessions go on")),
		func(context.Context, *struct{}) error {
			s.options.Shutdown()
			return nil
		})
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", jsonType)
	_ = json.NewEncoder(w).Encode(value) // The client may have gone.
}
