package hooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/andon/andon/api"
)

// Claude asks leave for these two tools, but what they want is a human's word:
// no rule and no automatic approval may give it.
const (
	askTool  = "AskUserQuestion"
	planTool = "ExitPlanMode"

	acceptPlan = "Go ahead with the plan"
)

func (e event) isQuestion() bool { return e.Tool == askTool || e.Tool == planTool }

type question struct {
	Question string
	Options  []struct{ Label, Description string }
}

func (d *Driver) askQuestions(ctx context.Context, e event) (decision, error) {
	if len(e.input().Questions) == 0 {
		return decision{}, errors.ErrUnsupported // Its own dialog will do.
	}
	answers := map[string]string{}
	for _, q := range e.input().Questions {
		request := api.Request{Kind: api.Question, ToolID: e.CallID, Title: q.Question, Detail: q.Question + "\n"}
		for _, option := range q.Options {
			request.Options = append(request.Options, option.Label)
			request.Detail += fmt.Sprintf("\n%s: %s", option.Label, option.Description)
		}
		answer, err := d.desk.Ask(ctx, request)
		if err != nil || answer.Decision != api.Reply {
			return refusal(answer), err
		}
		answers[q.Question] = answer.Text
	}
	var input map[string]any // All of it must go back.
	if err := json.Unmarshal(e.Input, &input); err != nil {
		return decision{}, err
	}
	input["answers"] = answers
	return decision{Behavior: allow, Input: input}, nil
}

// askAboutPlan takes any other answer than acceptPlan for what to change.
func (d *Driver) askAboutPlan(ctx context.Context, e event) (decision, error) {
	answer, err := d.desk.Ask(ctx, api.Request{
		Kind: api.Question, ToolID: e.CallID, Title: "Has a plan for you to review", Detail: e.input().Plan, Options: []string{acceptPlan},
	})
	if answer.Decision != api.Reply || answer.Text != acceptPlan {
		return refusal(answer), err
	}
	return decision{Behavior: allow, Input: e.Input}, err
}
