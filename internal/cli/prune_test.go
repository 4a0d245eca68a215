package cli

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func FuzzAnAgeIsNeverNegativeOrShorterThanItsDays(f *testing.F) {
	for _, seed := range []string{"90d", "12h", "0s", "32767d", "106752d", "-1d", "-1h", "1d2h", "2562047h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		age, ok := parseAge(text)
		if !ok {
			return
		}
		require.GreaterOrEqual(t, age, time.Duration(0))
		require.Positive(t, age+time.Second, "it is rounded up")
		if days, err := strconv.Atoi(strings.TrimSuffix(text, "d")); err == nil {
			require.EqualValues(t, days, age/(24*time.Hour))
		}
	})
}
