package config

import "github.com/andon/andon/api"

const codeBadConfig = "bad_config"

// Errorf returns the error that tells the user about a mistake in the config file. The caller adds the next step with
// WithHint.
func Errorf(format string, args ...any) *api.Problem {
	return api.Failure(codeBadConfig, format, args...)
}

// withPrefix says where in the file a mistake is. It changes the problem itself, because
// api.AsProblem would drop the text of a wrapping error.
func withPrefix(prefix string, err error) error {
	problem := *api.AsProblem(err)
	problem.Detail = prefix + problem.Detail
	return &problem
}
