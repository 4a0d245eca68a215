package hooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/andon/andon/api"
)

// These two tools arrive as permission requests, but they need an answer from a human.
// They become questions, so that no rule and no automatic approval can answer them.
const (
	askTool  = "AskUserQuestion"
	planTool = "ExitPlanMode"
)

// acceptPlan is the option with which the user accepts a plan.
const acceptPlan = "Go ahead with the plan"

func (e Event) isQuestion() bool { return e.Tool == askTool || e.Tool == planTool }

// question is one entry of askTool's input.
type question struct {
	Question    string
	MultiSelect bool
	Options     []struct{ Label, Description string }
}

// questions returns a request for each question in a call of askTool.
func (e Event) questions() (requests []api.Request) {
	asked := e.toolInput().Questions
	for i, q := range asked {
		request := api.Request{Kind: api.Question, ToolID: e.CallID, Title: q.Question, Detail: q.Question + "\n", Multiple: q.MultiSelect}
		if len(asked) > 1 {
			request.Detail += fmt.Sprintf("\nQuestion %d of %d\n", i+1, len(asked))
		}
		for _, option := range q.Options {
			request.Options = append(request.Options, option.Label)
			request.Detail += fmt.Sprintf("\n%s: %s", option.Label, option.Description)
		}
		requests = append(requests, request)
	}
	return requests
}

// recordTerminalAnswers journals each question with the answer that it got in the agent's own dialog.
// That dialog asks all of the questions, so its answers replace any that were given through Andon.
func (as *approvals) recordTerminalAnswers(a *approval, answers map[string]string) {
	requests := a.request.questions()
	current := int(a.answeredQuestions.Load())
	if current >= len(requests) {
		return
	}
	answerTo := func(request api.Request) api.Answer {
		return api.Answer{Decision: api.Reply, Text: answers[request.Title]}
	}
	a.settle(answerTo(requests[current]))
	for i, request := range requests {
		if i != current {
			as.tracker.Controller.Escalations.RecordAnswered(request, answerTo(request))
		}
	}
}

// askQuestions asks the questions of an askTool call one after another. The caller does not hold the tracker's lock.
func (as *approvals) askQuestions(ctx context.Context, a *approval) (decision, error) {
	requests := a.request.questions()
	if len(requests) == 0 {
		return decision{}, errors.ErrUnsupported // The agent's own dialog handles it.
	}
	answers := map[string]string{}
	for _, request := range requests {
		as.tracker.typist.SuppressDialogs() // The agent's dialog stays on the screen between two questions.
		answer, err := as.tracker.Controller.Escalations.Ask(ctx, request)
		if err != nil || answer.Decision != api.Reply {
			return denial(answer), err
		}
		answers[request.Title] = answer.Text
		a.answeredQuestions.Add(1)
	}
	var input map[string]any // The agent expects its whole input back, with the answers added.
	if err := json.Unmarshal(a.request.Input, &input); err != nil {
		return decision{}, err
	}
	input["answers"] = answers
	return decision{Behavior: allow, Input: input}, nil
}

// askAboutPlan asks the user to review a plan. Any answer other than acceptPlan goes to the agent
// as the changes that the user wants. The caller does not hold the tracker's lock.
func (as *approvals) askAboutPlan(ctx context.Context, e Event) (decision, error) {
	answer, err := as.tracker.Controller.Escalations.Ask(ctx, api.Request{
		Kind: api.Question, ToolID: e.CallID, Title: "Has a plan for you to review", Detail: e.toolInput().Plan, Options: []string{acceptPlan},
	})
	if answer.Decision != api.Reply || answer.Text != acceptPlan {
		return denial(answer), err
	}
	return decision{Behavior: allow, Input: e.Input}, err
}
