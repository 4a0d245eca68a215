package harness

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Each program is built on first use, unless its variable names one that is built already.
var (
	andonBinary   = newBinary("ANDON_BIN", "cmd/andon")
	standInBinary = newBinary("ANDON_STANDIN", "e2e/fakes/standin")
	puppetBinary  = newBinary("ANDON_PUPPET", "e2e/fakes/puppet")
	mimicBinary   = newBinary("ANDON_MIMIC", "e2e/fakes/mimic")

	buildDir string
)

// Main runs the tests and then removes what was built for them. Call it from TestMain.
func Main(m *testing.M) {
	var err error
	buildDir, err = os.MkdirTemp("", "andon-build")
	if err != nil {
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
		root, err := moduleRoot()
		if err != nil {
			return "", err
		}
		path := filepath.Join(buildDir, filepath.Base(pkg))
		build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "./"+pkg)
		build.Dir, build.Env = root, append(os.Environ(), "CGO_ENABLED=0")
		if detectsRaces() && pkg == "cmd/andon" {
			build.Args, build.Env = slices.Insert(build.Args, 2, "-race"), append(build.Env, "CGO_ENABLED=1")
		}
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

// moduleRoot also opens the product's folders. go test knows only of what a
// test opens, and would otherwise repeat a cached pass after they changed.
var moduleRoot = sync.OnceValues(func() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	root := filepath.Dir(strings.TrimSpace(string(goMod)))
	for _, dir := range []string{"api", "client", "cmd", "internal", "web/dist", "e2e"} {
		if err == nil {
			err = filepath.WalkDir(filepath.Join(root, dir), func(_ string, _ fs.DirEntry, err error) error { return err })
		}
	}
	return root, err
})

// detectsRaces reports whether the tests were built with -race. Then so is andon.
func detectsRaces() bool {
	build, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// watchForRaces fails the test if a core, a worker or a command reports one, even one that is killed later.
func (a *Andon) watchForRaces() {
	a.Env = append(a.Env, "GORACE=atexit_sleep_ms=0 log_path="+a.Path("data-race"))
	a.t.Cleanup(func() {
		reports, _ := filepath.Glob(a.Path("data-race.*")) // the pattern is sound
		for _, report := range reports {
			a.t.Error(a.ReadFile(report))
		}
	})
}
