package kubernetes

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func idToken(expiry time.Time) string {
	return "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp":%d}`, expiry.Unix())) + ".unsigned"
}

// standInCluster stands in for both an API server and its identity provider.
// It accepts only the token that it issues for the refresh token "valid".
func standInCluster(t *testing.T, token string) *httptest.Server {
	t.Helper()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/.well-known/openid-configuration":
			fmt.Fprintf(w, `{"token_endpoint":%q}`, "https://"+r.Host+"/token")
		case r.URL.Path == "/token" && r.FormValue("refresh_token") == "valid":
			fmt.Fprintf(w, `{"access_token":"unused","id_token":%q}`, token)
		case r.Header.Get("Authorization") == "Bearer "+token:
			fmt.Fprint(w, `{"status":{"allowed":true}}`)
		default:
			http.Error(w, `{"error":"invalid_grant"}`, http.StatusUnauthorized)
		}
	}))
	t.Cleanup(server.Close)
	return server
}

// probeWithOIDC writes a kubeconfig whose id token has expired, and probes its cluster as doctor does.
func probeWithOIDC(t *testing.T, server *httptest.Server, file, refreshToken string) error {
	t.Helper()
	authority := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, `{
		"current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
		"clusters": [{"name": "c", "cluster": {"server": %[1]q, "certificate-authority-data": %[2]q}}],
		"users": [{"name": "u", "user": {"auth-provider": {"name": "oidc", "config": {
			"idp-issuer-url": %[1]q, "idp-certificate-authority-data": %[2]q, "client-id": "andon", "id-token": %[3]q, "refresh-token": %[4]q
		}}}}]
	}`, server.URL, authority, idToken(time.Unix(1, 0)), refreshToken), 0o600))
	return Engine{Config{Kubeconfig: file}}.Probe(t.Context())
}

func TestAKubeconfigWithOIDCWorksOnceTheUserHasLoggedInAgain(t *testing.T) {
	token := idToken(time.Now().Add(time.Hour))
	server, file := standInCluster(t, token), filepath.Join(t.TempDir(), "kubeconfig")

	require.ErrorContains(t, probeWithOIDC(t, server, file, "revoked"), "kubectl get pods")
	require.NoError(t, probeWithOIDC(t, server, file, "valid"))

	saved, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Contains(t, string(saved), token, "kubectl gets the refreshed token too")
}
