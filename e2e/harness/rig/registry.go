package rig

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Registry is a stand-in for an image registry, on the rig's loopback. It has one image, which is new to
// every engine. It sends the second half of the image's layer only after Release is called.
type Registry struct {
	Host    string
	Image   string
	Release func()

	login    string
	released chan struct{}
	manifest []byte
	layer    []byte
	blobs    map[string][]byte
}

const manifestType = "application/vnd.docker.distribution.manifest.v2+json"

// Registry starts a registry. If login is not empty, the registry requires that "user:password".
func (r Rig) Registry(t *testing.T, login string) *Registry {
	t.Helper()
	plain := r.shellLayer(t)
	var packed bytes.Buffer
	packer, err := gzip.NewWriterLevel(&packed, gzip.NoCompression)
	require.NoError(t, err)
	_, err = packer.Write(plain)
	require.NoError(t, err)
	require.NoError(t, packer.Close())

	config := fmt.Appendf(nil, `{"architecture": %q, "os": "linux", "config": {"Env": ["PATH=/bin"]},
		"rootfs": {"type": "layers", "diff_ids": [%q]}}`, runtime.GOARCH, digest(plain))
	g := &Registry{login: login, released: make(chan struct{}), layer: packed.Bytes()}
	g.blobs = map[string][]byte{digest(config): config, digest(g.layer): g.layer}
	g.manifest = fmt.Appendf(nil, `{"schemaVersion": 2, "mediaType": %q,
		"config": {"mediaType": "application/vnd.docker.container.image.v1+json", "size": %d, "digest": %q},
		"layers": [{"mediaType": "application/vnd.docker.image.rootfs.diff.tar.gzip", "size": %d, "digest": %q}]}`,
		manifestType, len(config), digest(config), len(g.layer), digest(g.layer))
	g.Release = sync.OnceFunc(func() { close(g.released) })
	g.Host = r.serve(t, "127.0.0.1", g)
	g.Image = g.Host + "/shell:" + strings.ToLower(rand.Text())
	return g
}

func digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// shellLayer returns an image layer with busybox as /bin/sh. That shell runs busybox's commands without needing links to them.
func (r Rig) shellLayer(t *testing.T) []byte {
	t.Helper()
	busybox, err := os.ReadFile(filepath.Join(r.dir, "pkg/bin/busybox"))
	require.NoError(t, err)
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	for name, data := range map[string][]byte{"bin/sh": busybox, "unique": []byte(rand.Text())} {
		require.NoError(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(data))}))
		_, err := archive.Write(data)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return layer.Bytes()
}

func (g *Registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	user, password, _ := request.BasicAuth()
	path := request.URL.Path
	blob := g.blobs[filepath.Base(path)]
	switch {
	case g.login != "" && g.login != user+":"+password:
		w.Header().Set("WWW-Authenticate", `Basic realm="stand-in"`)
		w.WriteHeader(http.StatusUnauthorized)
	case path == "/v2/":
	case strings.HasPrefix(path, "/v2/shell/manifests/"):
		w.Header().Set("Content-Type", manifestType)
		w.Header().Set("Docker-Content-Digest", digest(g.manifest))
		g.send(w, request, g.manifest)
	case blob != nil:
		g.send(w, request, blob)
	default:
		http.Error(w, `{"errors": [{"code": "MANIFEST_UNKNOWN", "message": "manifest unknown"}]}`, http.StatusNotFound)
	}
}

// send writes a blob or manifest. It ignores errors, because an engine may cancel a pull.
func (g *Registry) send(w http.ResponseWriter, request *http.Request, data []byte) {
	w.Header().Set("Content-Length", strconv.Itoa(len(data)))
	half := len(data) / 2
	_, _ = w.Write(data[:half])
	if bytes.Equal(data, g.layer) {
		_ = http.NewResponseController(w).Flush()
		select {
		case <-g.released:
		case <-request.Context().Done():
		}
	}
	_, _ = w.Write(data[half:])
}
