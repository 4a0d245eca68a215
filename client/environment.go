package client

import (
	"os"
	"strings"
	"unicode/utf8"

	"github.com/andon/andon/api"
)

// Environment returns this process's environment variables, for Client.CallerEnv.
// It leaves out those that are not valid UTF-8, which JSON can't represent.
func Environment() map[string]string {
	env := map[string]string{}
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); name != "" && utf8.ValidString(variable) {
			env[name] = value
		}
	}
	if dir, err := os.Getwd(); err == nil {
		env["PWD"] = dir
	}
	return env
}

func (c *Client) withCallerEnv(session api.NewSession) api.NewSession {
	if session.CallerEnv == nil {
		session.CallerEnv = c.CallerEnv
	}
	return session
}
