package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzOnlyABareBeadFlagIsRewritten(f *testing.F) {
	for _, seed := range []string{"new --bead", "new --bead --agent pi", "new --bead x", "new -- x --bead", "send --bead new"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		given := strings.Split(line, " ")
		got := allowEmptyBeadFlag(slices.Clone(given))
		require.Len(t, got, len(given))
		for i := range given {
			if got[i] != given[i] {
				require.Equal(t, []string{"--bead", "--bead="}, []string{given[i], got[i]})
				require.NotContains(t, given[:i], "--")
				require.True(t, i+1 == len(given) || strings.HasPrefix(given[i+1], "-"))
			}
		}
	})
}
