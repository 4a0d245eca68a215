package acp

import (
	"errors"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/api"
)

const (
	codeAgentFailed      = "agent_failed"
	codeNotLoggedIn      = "agent_not_logged_in"
	codeWrongVersion     = "acp_version_mismatch"
	codeBadSavedState    = "acp_state_unreadable"
	codeModelRefused     = "model_refused"
	codeBudgetUnenforced = "budget_unenforceable"
)

var errExited = errors.New("the agent has exited")

// explain turns the error of a request into a problem for the user, with a hint if the agent is not logged in. It needs no lock.
func (d *Driver) explain(err error) *api.Problem {
	if needsLogin(err) {
		return d.login.notLoggedIn(errorText(err))
	}
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return problem
	}
	return api.Failure(codeAgentFailed, "%s", errorText(err))
}

// withPrefix returns a copy of a problem whose cause starts by saying what failed.
func withPrefix(prefix string, problem *api.Problem) *api.Problem {
	prefixed := *problem
	prefixed.Detail = prefix + ": " + problem.Detail
	return &prefixed
}

func needsLogin(err error) bool {
	failure, ok := errors.AsType[*sdk.RequestError](err)
	return ok && failure.Code == sdk.NewAuthRequired(nil).Code
}

// errorText returns the text of an error. For a JSON-RPC error it includes the data, which often has the cause.
func errorText(err error) string {
	failure, ok := errors.AsType[*sdk.RequestError](err)
	if !ok {
		return err.Error()
	}
	if data := string(failure.Data); data != "" && data != "null" && data != "{}" {
		return failure.Message + " " + data
	}
	return failure.Message
}
