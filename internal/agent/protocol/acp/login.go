package acp

import (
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

// usableMethods leaves out the methods that we must not pass to authenticate.
func (d *driver) usableMethods(offered []authMethod) []authMethod {
	// The agents that we know find a saved login by themselves. Gemini's
	// authenticate would also rewrite the user's settings, and may delete their login.
	if d.desk.Kind != "" {
		return nil
	}
	return slices.DeleteFunc(offered, func(method authMethod) bool { return method.Type == "terminal" })
}

// withLogin makes a request. If the agent wants a login first, it authenticates and repeats the request.
func withLogin[T any](ctx context.Context, d *driver, request func() (T, error)) (T, error) {
	result, err := request()
	if !needsLogin(err) || len(d.authMethods) == 0 {
		return result, err
	}
	if failure := d.authenticate(ctx); failure != nil {
		return result, fmt.Errorf("the agent is not logged in: %w\n%s, then try again", failure, d.loginHint())
	}
	return request()
}

func (d *driver) authenticate(ctx context.Context) error {
	method, err := d.chooseMethod(ctx)
	if err != nil {
		return err
	}
	_, err = sdk.SendRequest[struct{}](d.conn, ctx, sdk.AgentMethodAuthenticate, map[string]string{"methodId": method.ID})
	d.mu.Lock()
	defer d.mu.Unlock()
	defer d.remember()
	if err != nil {
		d.memory.AuthMethod = ""
		return fmt.Errorf("%s failed: %s", method.Name, errorText(err))
	}
	d.memory.AuthMethod = method.ID
	return nil
}

// chooseMethod asks the operator if there is a choice: a method may open a browser, or bill another account.
func (d *driver) chooseMethod(ctx context.Context) (authMethod, error) {
	d.mu.Lock()
	earlier := d.memory.AuthMethod
	d.mu.Unlock()
	question := api.Request{Kind: api.Question, Title: "How should the agent log in?"}
	question.Detail = question.Title + "\n"
	for _, method := range d.authMethods {
		if method.ID == earlier || len(d.authMethods) == 1 {
			return method, nil
		}
		question.Options = append(question.Options, method.Name)
		question.Detail += strings.TrimSuffix(fmt.Sprintf("\n%s: %s", method.Name, method.Description), ": ")
	}
	answer, err := d.desk.Ask(ctx, question)
	for _, method := range d.authMethods {
		if answer.Decision == api.Reply && (strings.EqualFold(answer.Text, method.Name) || answer.Text == method.ID) {
			return method, nil
		}
	}
	return authMethod{}, errors.Join(errors.New("none of its ways to log in was chosen"), err)
}
