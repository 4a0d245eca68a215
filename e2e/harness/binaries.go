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

const andonPackage = "cmd/andon"

// Each program is built on first use, unless its environment variable names an existing build.
var (
	andonBinary      = newBinary("ANDON_BIN", andonPackage)
	standInBinary    = newBinary("ANDON_STANDIN", "e2e/fakes/standin")
	puppetBinary     = newBinary("ANDON_PUPPET", "e2e/fakes/puppet")
	mimicBinary      = newBinary("ANDON_MIMIC", "e2e/fakes/mimic")
	acpStandInBinary = newBinary("ANDON_ACP_STANDIN", "e2e/fakes/acpstandin")
	bdStandInBinary  = newBinary("ANDON_BD_STANDIN", "e2e/fakes/bdstandin")
)

// buildDir holds this test process's copies of the programs. Main sets it.
var buildDir string

// Main runs a package's tests, and then deletes the programs that they used. Call it from TestMain.
func Main(m *testing.M) {
	var err error
	buildDir, err = os.MkdirTemp("", "andon-build")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildDir)
	m.Run()
}

// PuppetPath returns the path of the scripted terminal program. See package puppet for its flags.
func PuppetPath(t *testing.T) string {
	t.Helper()
	return puppetBinary.path(t)
}

// MimicPath returns the path of the scripted terminal agent. See package mimic for its flags.
func MimicPath(t *testing.T) string {
	t.Helper()
	return mimicBinary.path(t)
}

// SourcePath returns the absolute path of a file in Andon's own source tree, such as "docs/tutorial.md".
func SourcePath(t *testing.T, name string) string {
	t.Helper()
	root, err := moduleRoot()
	require.NoError(t, err)
	return filepath.Join(root, name)
}

// binary returns the path of a program, which it builds or installs on the first call.
type binary func() (string, error)

func newBinary(variable, pkg string) binary {
	return sync.OnceValues(func() (string, error) {
		if path := os.Getenv(variable); path != "" {
			return filepath.Abs(path)
		}
		return build(pkg)
	})
}

func (b binary) path(t *testing.T) string {
	t.Helper()
	path, err := b()
	require.NoError(t, err)
	return path
}

// build puts an up-to-date build of a main package in buildDir, and returns its path.
//
// It uses "go run -exec cp", which copies the program instead of running it. Unlike go build,
// go run keeps the linked program in Go's build cache. So each version of the source is linked
// once, and not once for each test package.
func build(pkg string) (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	args := []string{"run", "-buildvcs=false", "-exec", "cp"}
	cgo := "CGO_ENABLED=0"
	if builtWithRaceDetector() && pkg == andonPackage {
		args = append(args, "-race")
		cgo = "CGO_ENABLED=1"
	}
	path := filepath.Join(buildDir, filepath.Base(pkg))
	cmd := exec.Command("go", append(args, "./"+pkg, path)...)
	cmd.Dir = root
	cmd.Env = append(os.Environ(), cgo)
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", pkg, err, output)
	}
	return path, nil
}

// moduleRoot returns the top folder of Andon's source tree.
//
// It also lists every source folder. go test caches a pass until something that the test process
// opened has changed, so without this it would repeat a cached pass after a change to Andon.
var moduleRoot = sync.OnceValues(func() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", err
	}
	root := filepath.Dir(strings.TrimSpace(string(goMod)))
	for _, dir := range []string{"api", "client", "cmd", "internal", "web/dist", "e2e/fakes"} {
		err := filepath.WalkDir(filepath.Join(root, dir), func(_ string, _ fs.DirEntry, err error) error { return err })
		if err != nil {
			return "", err
		}
	}
	return root, nil
})

// builtWithRaceDetector reports whether the tests were built with -race. If so, andon is built with it too.
func builtWithRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// failOnDataRaces fails the test if a core, a worker or a command reports a data race, even one that is killed later.
func failOnDataRaces(a *Andon) {
	a.Env = append(a.Env, "GORACE=atexit_sleep_ms=0 log_path="+a.Path("data-race"))
	a.t.Cleanup(func() {
		reports, _ := filepath.Glob(a.Path("data-race.*")) // The pattern is valid.
		for _, report := range reports {
			a.t.Error(a.ReadFile(report))
		}
	})
}
