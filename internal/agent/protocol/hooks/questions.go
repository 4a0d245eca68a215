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
	Question    string
	MultiSelect bool
	Options     []struct{ Label, Description string }
}

// questions returns a request for each question that a call asks.
func (e event) questions() (requests []api.Request) {
	asked := e.input().Questions
	for at, q := range asked {
		request := api.Request{Kind: api.Question, ToolID: e.CallID, Title: q.Question, Detail: q.Question + "\n", Multiple: q.MultiSelect}
		if len(asked) > 1 {
			request.Detail += fmt.Sprintf("\nQuestion %d of %d\n", at+1, len(asked))
		}
		for _, option := range q.Options {
			request.Options = append(request.Options, option.Label)
			request.Detail += fmt.Sprintf("\n%s: %s", option.Label, option.Description)
		}
		requests = append(requests, request)
	}
	return requests
}

// recordTerminalAnswers logs each question with the answer that it got in Claude's
// own dialog. That dialog asks all of them, and its answers replace the inbox's.
func (d *Driver) recordTerminalAnswers(a *approval, answers map[string]string) {
	requests, open := a.request.questions(), int(a.answered.Load())
	if open >= len(requests) {
		return
	}
	answerTo := func(request api.Request) api.Answer {
		return api.Answer{Decision: api.Reply, Text: answers[request.Title]}
	}
	a.settle(answerTo(requests[open]))
	for at, request := range requests {
		if at != open {
			d.desk.RecordAnswered(request, answerTo(request))
		}
	}
}

func (d *Driver) askQuestions(ctx context.Context, a *approval) (decision, error) {
	e := a.request
	if len(e.questions()) == 0 {
		return decision{}, errors.ErrUnsupported // Its own dialog will do.
	}
	answers := map[string]string{}
	for _, request := range e.questions() {
		d.Hush() // Its dialog is on the screen between two of our questions.
		answer, err := d.desk.Ask(ctx, request)
		if err != nil || answer.Decision != api.Reply {
			return refusal(answer), err
		}
		answers[request.Title] = answer.Text
		a.answered.Add(1)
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
