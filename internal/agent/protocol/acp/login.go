package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/api"
)

// authMethod is a way to log in that an agent offers.
type authMethod struct{ ID, Name, Description, Type string }

// login logs the agent in when it asks for that.
type login struct {
	d       *Driver
	methods []authMethod // set once, after initialize, and read without the lock
}

// setMethods keeps those of the agent's methods that may be passed to authenticate.
func (l *login) setMethods(offered []authMethod) {
	if !l.d.quirks.FindsOwnLogin {
		l.methods = slices.DeleteFunc(offered, func(method authMethod) bool { return method.Type == "terminal" })
	}
}

func (l *login) notLoggedIn(cause string) *api.Problem {
	hint := cmp.Or(l.d.quirks.LoginHint, "run the agent in a terminal and log in")
	return api.Failure(codeNotLoggedIn, "the agent is not logged in: %s", cause).WithHint("%s, then try again", hint)
}

// withLogin makes a request. If the agent needs a login first, withLogin authenticates and repeats the request.
func withLogin[T any](ctx context.Context, l *login, request func() (T, error)) (T, error) {
	result, err := request()
	if !needsLogin(err) || len(l.methods) == 0 {
		return result, err
	}
	if err := l.authenticate(ctx); err != nil {
		return result, l.notLoggedIn(err.Error())
	}
	return request()
}

func (l *login) authenticate(ctx context.Context) error {
	d := l.d
	method, err := l.chooseMethod(ctx)
	if err != nil {
		return err
	}
	_, err = sdk.SendRequest[struct{}](d.conn, ctx, sdk.AgentMethodAuthenticate, map[string]string{"methodId": method.ID})
	d.mu.Lock()
	defer d.mu.Unlock()
	defer d.saved.save()
	if err != nil {
		d.saved.AuthMethod = ""
		return fmt.Errorf("%s failed: %s", method.Name, errorText(err))
	}
	d.saved.AuthMethod = method.ID
	return nil
}

// chooseMethod returns the only method, or the one that worked last time. Otherwise it
// asks the user, because a method may open a browser or bill a different account.
func (l *login) chooseMethod(ctx context.Context) (authMethod, error) {
	l.d.mu.Lock()
	earlier := l.d.saved.AuthMethod
	l.d.mu.Unlock()
	question := api.Request{Kind: api.Question, Title: "How should the agent log in?"}
	question.Detail = question.Title + "\n"
	for _, method := range l.methods {
		if method.ID == earlier || len(l.methods) == 1 {
			return method, nil
		}
		question.Options = append(question.Options, method.Name)
		question.Detail += strings.TrimSuffix(fmt.Sprintf("\n%s: %s", method.Name, method.Description), ": ")
	}
	answer, err := l.d.controller.Escalations.Ask(ctx, question)
	for _, method := range l.methods {
		if answer.Decision == api.Reply && (strings.EqualFold(answer.Text, method.Name) || answer.Text == method.ID) {
			return method, nil
		}
	}
	return authMethod{}, errors.Join(errors.New("none of its ways to log in was chosen"), err)
}
