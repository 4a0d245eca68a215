package server

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
)

func TestAStandbyLeavesAProxiedShutdownToTheLeaderAndOwnsUpToItsOwn(t *testing.T) {
	shutdowns := 0
	gate := NewGate(Options{Shutdown: func() { shutdowns++ }})
	gate.StandBy("token")
	ask := func(method, path, failover string) *httptest.ResponseRecorder {
		request, answer := httptest.NewRequestWithContext(t.Context(), method, "http://localhost"+path, nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer token")
		request.Header.Set(failoverHeader, failover)
		gate.ServeHTTP(answer, request)
		return answer
	}

	assert.Equal(t, http.StatusBadGateway, ask("POST", "/shutdown", "502").Code)
	assert.Equal(t, http.StatusNoContent, ask("POST", "/shutdown", "").Code)
	assert.Equal(t, 1, shutdowns)
	assert.Contains(t, ask("GET", "/ready", "").Body.String(), api.CodeShuttingDown)
}
