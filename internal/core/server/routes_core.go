package server

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/andon/andon/api"
)

func (s *server) addCoreRoutes() {
	s.routes.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, s.api.OpenAPI()) })

	answer(s, operation("GET /health", "getHealth", http.StatusOK, "Say that the core is up"),
		func(context.Context, *struct{}) (api.Health, error) { return api.Health{Status: "ok"}, nil })

	answer(s, operation("GET /info", "getInfo", http.StatusOK, "Describe the core"),
		func(ctx context.Context, _ *struct{}) (api.Info, error) {
			return api.Info{
				Version:     s.options.Version,
				Actor:       identityOf(ctx).Actor,
				DefaultRepo: s.core.DefaultRepo(),
				UI:          s.options.UI != nil,
			}, nil
		})

	answer(s, operation("GET /workers", "listWorkers", http.StatusOK, "List the workers, with their runtimes and agents"),
		func(context.Context, *struct{}) (api.WorkerList, error) { return s.core.Workers(), nil })

	act(s, operation("POST /shutdown", "shutdown", http.StatusNoContent, "End the core; sessions go on"),
		func(context.Context, *struct{}) error {
			s.options.Shutdown()
			return nil
		})

	answer(s, operation("POST /auth/codes", "createSignInCode", http.StatusCreated, "Make a one-time code for a browser"),
		func(context.Context, *struct{}) (api.SignInCode, error) { return s.core.NewSignInCode(), nil })

	answer(s, operation("POST /auth/exchange", "signIn", http.StatusOK, "Trade a one-time code for a token"),
		func(ctx context.Context, in *struct{ Body api.SignInCode }) (api.Token, error) {
			return s.core.SignIn(ctx, in.Body)
		})

	act(s, operation("DELETE /auth/token", "signOut", http.StatusNoContent, "Revoke the calling browser's token"),
		func(ctx context.Context, _ *struct{}) error { return s.core.SignOut(ctx, identityOf(ctx).token) })
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", jsonType)
	_ = json.NewEncoder(w).Encode(value) // The client may have gone.
}
