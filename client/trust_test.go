package client_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/client"
)

func TestAnAuthorityIsTrustedThoughItsFileHasAByteOrderMark(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "ca.pem")
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	require.NoError(t, os.WriteFile(file, append([]byte("\uFEFF"), text...), 0o600))

	roots, err := client.Roots(file)
	require.NoError(t, err)
	c := client.New(server.URL, "")
	c.Trust(roots)
	require.NoError(t, c.Health(t.Context()))
}
