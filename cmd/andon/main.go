// Andon runs coding agents, each in its own git worktree, and shows them all in
// one browser workspace.
package main

import (
	"os"

	"github.com/andon/andon/internal/cli"
	"github.com/andon/andon/internal/serve"
)

func main() {
	serve.RunSubprocessIfAsked()
	os.Exit(cli.Execute(serve.BuiltinRuntimes))
}
