package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/lib/process"
)

// rejoinSession takes back the variables of the session that we run in. Agents
// strip them from their tools and MCP servers, and without them we would find
// the operator's token in the data folder.
func (a *app) rejoinSession() (err error) {
	if remote() || os.Getenv(client.SessionVariable) != "" {
		return nil
	}
	getenv := process.SessionAround()
	data, _ := filepath.EvalSymlinks(absolute(a.dataDir())) // One that is not there has no sessions.
	if getenv == nil || data == "" || !strings.HasPrefix(getenv(process.MarkVariable), data+"/") {
		return nil
	}
	for _, name := range []string{client.SessionVariable, client.URLVariable, client.TokenVariable} {
		err = errors.Join(err, os.Setenv(name, getenv(name)))
	}
	return err
}
