package e2e_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryTestThatTheGuaranteesNameExists(t *testing.T) {
	declaration := regexp.MustCompile(`(?m)^func ((?:Test|Fuzz)\w+)\(`)
	heavy := map[string]bool{}
	for _, top := range []string{"../api", "../client", "../e2e", "../internal"} {
		require.NoError(t, filepath.WalkDir(top, func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, "_test.go") {
				source := string(got(os.ReadFile(path))(t))
				firstLine, _, _ := strings.Cut(source, "\n")
				for _, found := range declaration.FindAllStringSubmatch(source, -1) {
					heavy[found[1]] = strings.HasPrefix(firstLine, "//go:build") && strings.Contains(firstLine, "heavy")
				}
			}
			return err
		}))
	}

	named := regexp.MustCompile("`((?:Test|Fuzz)\\w+)`( †)?").FindAllStringSubmatch(string(got(os.ReadFile("../docs/guarantees.md"))(t)), -1)
	require.NotEmpty(t, named)
	for _, found := range named {
		isHeavy, exists := heavy[found[1]]
		assert.True(t, exists, "there is no %s", found[1])
		assert.Equal(t, isHeavy, found[2] != "", "whether %s is marked †", found[1])
	}
}
