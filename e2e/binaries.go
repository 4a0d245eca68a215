package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Each program is built on first use, unless its variable names one that is built already.
var (
	andonBinary   = newBinary("ANDON_BIN", "cmd/andon")
	standInBinary = newBinary("ANDON_STANDIN", "e2e/standin")
	puppetBinary  = newBinary("ANDON_PUPPET", "e2e/puppet")
	mimicBinary   = newBinary("ANDON_MIMIC", "e2e/mimic")

	buildDir string
)

// Main runs the tests and then removes what was built for them. Call it from TestMain.
func Main(m *testing.M) {
	var err error
	if buildDir, err = os.MkdirTemp("", "andon-build"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildDir)
	m.Run()
}

// PuppetPath gives the scripted terminal program. Its flags are in package puppet.
func PuppetPath(t *testing.T) string {
	t.Helper()
	return puppetBinary.path(t)
}

// MimicPath gives the scripted terminal agent. Its flags are in package mimic.
func MimicPath(t *testing.T) string {
	t.Helper()
	return mimicBinary.path(t)
}

type binary func() (string, error)

func newBinary(variable, pkg string) binary {
	return sync.OnceValues(func() (string, error) {
		if path := os.Getenv(variable); path != "" {
			return filepath.Abs(path)
		}
		if err := dependOnSources(); err != nil {
			return "", err
		}
		path := filepath.Join(buildDir, filepath.Base(pkg))
		build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "../"+pkg)
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if output, err := build.CombinedOutput(); err != nil {
			return "", fmt.Errorf("build %s: %w\n%s", pkg, err, output)
		}
		return path, nil
	})
}

func (b binary) path(t *testing.T) string {
	t.Helper()
	path, err := b()
	require.NoError(t, err)
	return path
}

// dependOnSources opens the product's folders. go test knows only of what a
// test opens, and would otherwise repeat a cached pass after they changed.
func dependOnSources() error {
	for _, dir := range []string{"../api", "../client", "../cmd", "../internal", "../web/dist", "."} {
		if err := filepath.WalkDir(dir, func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return err
		}
	}
	return nil
}
