package harness

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

// Must returns the value of a call that has to succeed, and otherwise ends the test:
//
//	sessions := Must(a.Client.Sessions(ctx))(t)
//
// t comes last because Go only spreads a call's results when they are the only arguments.
func Must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

// ErrorOf returns the error of a call that also returns a value.
func ErrorOf[T any](_ T, err error) error { return err }

// AssertRefused checks that err is an API problem with this HTTP status and code.
func AssertRefused(t *testing.T, err error, status int, code string) {
	t.Helper()
	if assert.Error(t, err, "expected %s", code) {
		problem := api.AsProblem(err)
		assert.Equal(t, fmt.Sprint(status, " ", code), fmt.Sprint(problem.Status, " ", problem.Code), problem.Detail)
	}
}

// AssertFails checks a command's exit code, and that its standard error contains cause.
func AssertFails(t *testing.T, result Result, code int, cause string) {
	t.Helper()
	assert.Equal(t, code, result.Code, result.Stderr)
	assert.Contains(t, result.Stderr, cause)
}
