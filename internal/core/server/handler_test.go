package server

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
)

func TestAStandbyRefusesAProxiedShutdownAndAcceptsADirectOne(t *testing.T) {
	shutdowns := 0
	handler := NewHandler(Options{Shutdown: func() { shutdowns++ }})
	handler.StandBy("token")
	send := func(method, path, failover string) *httptest.ResponseRecorder {
		request := httptest.NewRequestWithContext(t.Context(), method, "http://localhost"+path, nil)
		request.Header.Set("Authorization", "Bearer token")
		request.Header.Set(failoverHeader, failover)
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, request)
		return response
	}

	assert.Equal(t, http.StatusBadGateway, send("POST", "/shutdown", "502").Code)
	assert.Equal(t, http.StatusNoContent, send("POST", "/shutdown", "").Code)
	assert.Equal(t, 1, shutdowns)
	assert.Contains(t, send("GET", "/ready", "").Body.String(), api.CodeShuttingDown)
}
