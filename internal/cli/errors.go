package cli

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/cli/resolve"
	"github.com/andon/andon/internal/lib/shellquote"
)

// These are the CLI's own exit codes. The commands wait, attach and exec also pass on a program's code.
const (
	exitFailure = 1
	exitUsage   = 2
	exitTimeout = 124 // as timeout(1)
)

// exitCode is an error that only sets the exit code. The command has already printed its messages.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

func (c exitCode) unlessZero() error {
	if c == 0 {
		return nil
	}
	return c
}

// printError prints an error's cause, and the next step on the line below.
func (a *app) printError(err error) {
	switch {
	case coreIsRemote() && api.AsProblem(err).Status == http.StatusUnauthorized:
		a.out.Notef("the core refused the token in %s\nit may be mistyped or revoked; an operator makes one with `andon token create --role operator`, or a lesser role", client.TokenVariable)
	case api.HasCode(err, api.CodeDatabaseAway):
		// The core's own hint is to repeat an idempotency key, which a user of the CLI can't do.
		a.out.Notef("%s\na change may have been made: once the database is back, check with %s before you try again", api.AsProblem(err).Detail, a.commandHint("logs"))
	case !errors.Is(err, client.ErrNoCore):
		a.out.Notef("%v", err)
	case coreIsRemote():
		a.out.Notef("%v\nstart it, or check %s", err, client.URLVariable)
	default:
		a.out.Notef("%v\nstart it with %s, or %s", err, a.commandHint(), a.commandHint("serve"))
	}
}

// commandHint returns an andon command in backquotes, for use in a hint. It repeats this command's --data and
// --config, because without them the suggested command would act on a different core.
func (a *app) commandHint(args ...string) string {
	words := slices.Concat([]string{"andon"}, args)
	if a.dataFlag != "" {
		words = append(words, "--data", shellquote.Word(a.dataDir()))
	}
	if a.configFlag != "" {
		words = append(words, "--config", shellquote.Word(absolutePath(a.configFlag)))
	}
	return "`" + strings.Join(words, " ") + "`"
}

// versionSwitchHint returns a hint on how to replace this machine's core with this program's version.
func (a *app) versionSwitchHint() string {
	return fmt.Sprintf("to switch, run %s and then %s; sessions go on", a.commandHint("shutdown"), a.commandHint())
}

// Problem codes of the errors that commands raise themselves.
const (
	codeUsage            = "usage"
	codeAgentStuck       = "agent_stuck"
	codeBadVariable      = "bad_variable"
	codeBeadBlocked      = "bead_blocked"
	codeCommandFailed    = "command_failed"
	codeCoreStuck        = "core_stuck"
	codeDenied           = "denied"
	codeFileExists       = "file_exists"
	codeLandingFailed    = "landing_failed"
	codeModelNotSwitched = "model_not_switched"
	codeNoBeadChosen     = "no_bead_chosen"
	codeNoSuchTurn       = "no_such_turn"
	codeNotDelivered     = "not_delivered"
	codeNothingWaits     = "nothing_waits"
	codeServiceFailed    = "service_failed"
	codeStartFailed      = "start_failed"
	codeWriteFailed      = "write_failed"
)

// usageError returns the error for a mistake in the command line that cobra can't detect.
func usageError(format string, args ...any) *api.Problem {
	return api.Invalid(codeUsage, format, args...)
}

func isUsageError(err error) bool {
	return api.HasCode(err, codeUsage) || api.HasCode(err, resolve.CodeEmptyID)
}
