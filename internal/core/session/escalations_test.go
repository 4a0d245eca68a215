package session

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
)

func wantsToRun(command string) api.Request {
	return api.Request{ID: "e", Kind: api.Approval, Subject: &api.Subject{Tool: api.SubjectCommand, Target: command}}
}

func asks(request api.Request, rules ...api.Rule) func(Session) (Change, error) {
	return func(s Session) (Change, error) {
		return s.Observe(worker, api.Report{RunRef: s.RunRef(), Events: []api.Payload{api.EscalationOpened{Request: request}}}, rules)
	}
}

func TestAnApprovalIsAutomaticOnlyByARuleOrASetting(t *testing.T) {
	const asked, allowed = "escalation.opened session.status", "tool.allowed -> answer"
	test, auto := wantsToRun("make test"), after(running, api.SessionConfigured{Settings: api.Settings{Approvals: api.AutoApprove}})
	rule := func(scope api.RuleScope, session, repo string) api.Rule {
		return api.Rule{Scope: scope, SessionID: session, Repo: repo, Subject: *test.Subject}
	}
	own := rule(api.SessionScope, running.ID, running.Repo)
	checkRules(t, []ruleCase{
		{"by default it asks", running, asks(test), asked},
		{"a rule allows its command", running, asks(test, own), allowed},
		{"but no chained one", running, asks(wantsToRun("make test && rm -r ."), own), asked},
		{"nor an approval with no subject", running, asks(api.Request{ID: "e", Kind: api.Approval}, own), asked},
		{"another session's rule is its own", running, asks(test, rule(api.SessionScope, "other", running.Repo)), asked},
		{"a repo's rule reaches its sessions", running, asks(test, rule(api.RepoScope, "other", running.Repo)), allowed},
		{"and no further", running, asks(test, rule(api.RepoScope, "other", "/elsewhere")), asked},
		{"auto approves", auto, asks(test), allowed},
		{"auto answers no question", auto, asks(api.Request{ID: "e", Kind: api.Question}), asked},
		{"an alert holds nothing up", running, asks(api.Request{ID: "e", Kind: api.Alert}), "escalation.opened"},
	})
}

func TestAResponseMustFitItsEscalation(t *testing.T) {
	respond := func(request api.Request, state api.EscalationState, response api.Response) func(Session) (Change, error) {
		return func(s Session) (Change, error) {
			return after(s, api.EscalationOpened{Request: request}).Respond(api.Escalation{Request: request, State: state}, response, "r")
		}
	}
	approve, reply := api.Response{Answer: api.Answer{Decision: api.Approve}}, api.Response{Answer: api.Answer{Decision: api.Reply, Text: "blue"}}
	always := api.Response{Answer: approve.Answer, Always: api.RepoScope}
	approval, question, open := wantsToRun("ls"), api.Request{ID: "e", Kind: api.Question}, api.EscalationOpen
	checkRules(t, []ruleCase{
		{"an approval", running, respond(approval, open, approve), "escalation.closed -> answer"},
		{"always", running, respond(approval, open, always), "escalation.closed rule.added -> answer"},
		{"an answer", running, respond(question, open, reply), "escalation.closed -> answer"},
		{"a dismissal", ended, respond(api.Request{ID: "e", Kind: api.Alert}, open, approve), "escalation.closed"},
		{"text approves nothing", running, respond(approval, open, reply), "refused: bad_response"},
		{"a question makes no rule", running, respond(question, open, always), "refused: bad_response"},
		{"the first answer wins", running, respond(approval, api.EscalationAnswered, approve), "refused: already_answered"},
		{"too late", running, respond(approval, api.EscalationWithdrawn, approve), "refused: withdrawn"},
	})
}

func TestWorkIsFinishedOnlyWhenNothingWaits(t *testing.T) {
	completed, failed := api.TurnFinished{Outcome: api.OutcomeCompleted}, api.TurnFinished{Outcome: api.OutcomeFailed}
	question := api.EscalationOpened{Request: api.Request{ID: "e", Kind: api.Question}}
	settled := func(state api.MessageState) api.Payload { return api.MessageSettled{ID: "1", State: state} }
	checkRules(t, []ruleCase{
		{"at the end of a turn", running, observe(completed), "turn.finished work.finished"},
		{"never by a guess", after(running, api.StatusChanged{Status: api.Working, Guessed: true}), observe(idle), "session.status"},
		{"nor by a failure", running, observe(failed), "turn.finished escalation.opened"},
		{"not with a message waiting", delivering, observe(completed), "turn.finished"},
		{"nor when that arrives", after(delivering, completed), observe(settled(api.MessageDelivered)), "message.settled"},
		{"or may have", after(delivering, completed), observe(settled(api.MessageUncertain)), "message.settled"},
		{"but when it fails", after(delivering, completed), observe(settled(api.MessageFailed)), "message.settled work.finished"},
		{"not with a question open", after(running, question), observe(completed), "turn.finished"},
		{"but when that closes", after(running, question, completed), observe(api.EscalationClosed{ID: "e"}), "escalation.closed work.finished"},
	})
}

func TestAMessageIsUncertainOnlyIfItsHolderWasLost(t *testing.T) {
	for reason, want := range map[api.EndReason]api.MessageState{api.Lost: api.MessageUncertain, api.Exited: api.MessageFailed} {
		change := delivering.Record().end(api.SessionEnded{Reason: reason})
		assert.Equal(t, want, change.Events[0].(api.MessageSettled).State)
	}
}
