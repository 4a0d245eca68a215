package docs

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/e2e/harness"
)

// A sandbox runs a copy of the andon binary in any image, so the binary must not need shared libraries.
func TestTheManualsInstallCommandBuildsAStaticBinary(t *testing.T) {
	t.Parallel()
	var lines []string
	for _, page := range []string{"README.md", "docs/tutorial.md", "docs/guides/install.md"} {
		text := harness.Must(os.ReadFile(harness.SourcePath(t, page)))(t)
		found := regexp.MustCompile("(?m)(?:^|`)([^`\n]*go install [^`\n]*)github.com/\\S+/cmd/andon@latest").FindSubmatch(text)
		require.NotNil(t, found, page)
		lines = append(lines, string(found[1]))
	}
	require.Len(t, slices.Compact(lines), 1, "the pages differ")
	if runtime.GOOS != "linux" {
		return // Sandboxes run Linux, so there the image brings its own andon.
	}
	bin := t.TempDir()
	install := exec.Command("sh", "-c", lines[0]+"-buildvcs=false ./cmd/andon")
	// Go sets CGO_ENABLED to 1 by itself wherever it finds a C compiler.
	install.Dir = harness.SourcePath(t, ".")
	install.Env = append(os.Environ(), "CGO_ENABLED=1", "GOBIN="+bin)
	output, err := install.CombinedOutput()
	require.NoError(t, err, string(output))

	program := harness.Must(elf.Open(filepath.Join(bin, "andon")))(t)
	defer program.Close()
	assert.Empty(t, harness.Must(program.ImportedLibraries())(t))
}
