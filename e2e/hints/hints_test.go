package hints

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/e2e/harness"
)

// hintCase is a mistake, the hint that Andon prints for it, and what happens to a user who follows that hint.
type hintCase struct {
	// setup is a shell line that must succeed. What it prints is $S in the other lines.
	setup string
	// trigger is a shell line that prints the hint.
	trigger string
	hint    string
	// follow is a shell line that must succeed. In it, {1} is the first `quoted` command that trigger printed.
	follow string
	// want is a regular expression for the output of follow. It may use $S.
	want string
}

// followHints runs the cases in order, on one installation.
func followHints(t *testing.T, a *harness.Andon, cases []hintCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.hint, func(t *testing.T) {
			var subject string
			if c.setup != "" {
				subject = harness.MustRunLine(t, a, "{ "+c.setup+"; } 2>&3")
			}
			message := harness.SpawnLine(a, c.trigger, "S="+subject).Wait().Stdout
			require.Contains(t, message, strings.ReplaceAll(c.hint, "$S", subject))

			outcome := harness.MustRunLine(t, a, harness.WithQuoted(c.follow, message), "S="+subject, "MESSAGE="+message)

			assert.Regexp(t, strings.ReplaceAll(c.want, "$S", regexp.QuoteMeta(subject)), outcome)
		})
	}
}
