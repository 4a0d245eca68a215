package cli

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/lib/shellquote"
)

// Exit codes of our own. wait, attach and exec also pass on a program's.
const (
	exitFailure = 1
	exitUsage   = 2
	exitTimeout = 124 // as timeout(1)
)

// exitCode ends a command that has already said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

func (c exitCode) unlessZero() error {
	if c == 0 {
		return nil
	}
	return c
}

// usageError is a mistake in the command line that cobra can't see.
type usageError string

func (e usageError) Error() string { return string(e) }

// printError prints an error: its cause, and under that the next step.
func (a *app) printError(err error) {
	switch {
	case coreIsRemote() && api.AsProblem(err).Status == http.StatusUnauthorized:
		a.out.Notef("the core refused the token in %s\nit may be mistyped or revoked; an operator makes one with `andon token create --role operator`, or a lesser role", client.TokenVariable)
	case api.HasCode(err, api.CodeDatabaseAway):
		// The core's own hint is about a header, which a command cannot repeat.
		a.out.Notef("%s\na change may have been made: once the database is back, check with %s before you try again", api.AsProblem(err).Detail, a.suggest("logs"))
	case !errors.Is(err, client.ErrNoCore):
		a.out.Notef("%v", err)
	case coreIsRemote():
		a.out.Notef("%v\nstart it, or check %s", err, client.URLVariable)
	default:
		a.out.Notef("%v\nstart it with %s, or %s", err, a.suggest(), a.suggest("serve"))
	}
}

// suggest returns an andon command in backquotes, for a hint. It repeats the --data and --config that
// this command was given, because without them it would start or end a different core.
func (a *app) suggest(args ...string) string {
	words := slices.Concat([]string{"andon"}, args)
	if a.dataFlag != "" {
		words = append(words, "--data", shellquote.Word(a.dataDir()))
	}
	if a.configFlag != "" {
		words = append(words, "--config", shellquote.Word(absolute(a.configFlag)))
	}
	return "`" + strings.Join(words, " ") + "`"
}

// switchHint says how to replace this machine's core with this program's version.
func (a *app) switchHint() string {
	return fmt.Sprintf("to switch, run %s and then %s; sessions go on", a.suggest("shutdown"), a.suggest())
}
