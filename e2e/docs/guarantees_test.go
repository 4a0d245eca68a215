package docs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/e2e/harness"
)

func testSources(t *testing.T) (sources []string) {
	t.Helper()
	isTest := regexp.MustCompile(`_test\.go$|\.(test|spec)\.tsx?$`)
	for _, top := range []string{"api", "client", "e2e", "internal", "web/e2e", "web/src"} {
		require.NoError(t, filepath.WalkDir(harness.SourcePath(t, top), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && isTest.MatchString(path) {
				sources = append(sources, string(harness.Must(os.ReadFile(path))(t)))
			}
			return err
		}))
	}
	return sources
}

func TestEveryTestThatTheGuaranteesNameExists(t *testing.T) {
	page := string(harness.Must(os.ReadFile(harness.SourcePath(t, "docs/reference/guarantees.md")))(t))
	sources := testSources(t)
	sourceWith := func(text string) string {
		at := slices.IndexFunc(sources, func(source string) bool { return strings.Contains(source, text) })
		require.GreaterOrEqual(t, at, 0, "no test has %s", text)
		return sources[at]
	}

	goTests := regexp.MustCompile("`((?:Test|Fuzz)\\w+)`( †)?").FindAllStringSubmatch(page, -1)
	require.NotEmpty(t, goTests)
	for _, named := range goTests {
		constraint, _, _ := strings.Cut(sourceWith("func "+named[1]+"("), "\n")
		heavy := strings.HasPrefix(constraint, "//go:build") && strings.Contains(constraint, "heavy")
		assert.Equal(t, heavy, named[2] != "", "whether %s is marked †", named[1])
	}
	titles := regexp.MustCompile(`[|,] "([^"]+)"`).FindAllStringSubmatch(page, -1)
	require.NotEmpty(t, titles)
	for _, title := range titles {
		sourceWith(title[1])
	}
}
