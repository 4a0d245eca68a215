package e2e_test

import (
	"net/http"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e/harness"
)

// startScript starts a shell script as a session, and does not wait for it.
func startScript(a *harness.Andon, script string, args ...string) *harness.Session {
	return a.Create(api.NewSession{Command: append([]string{"/bin/sh", "-c", script, "script"}, args...)})
}

// startAsking starts a session that asks, and then prints the exit code and the answer in brackets.
func startAsking(a *harness.Andon, args ...string) (s *harness.Session, escalationID string) {
	s = startScript(a, `answer=$(andon ask "$@"); echo "[$? $answer]"; cat`, args...)
	return s, awaitWaiting(s, 1)[0].ID
}

func awaitWaiting(s *harness.Session, count int) []api.Waiting {
	return s.Await("have escalations open", func(now api.Session) bool { return len(now.Waiting) == count }).Waiting
}

// awaitLine waits until a file ends in a newline, and gives its text.
func awaitLine(a *harness.Andon, path string) string {
	var text []byte
	a.Await("a line in "+path, func() bool {
		text, _ = os.ReadFile(path)
		return len(text) > 0 && text[len(text)-1] == '\n'
	})
	return string(text)
}

func replyWith(text string) api.Response {
	return api.Response{Answer: api.Answer{Decision: api.Reply, Text: text}}
}

func assertProblem(t *testing.T, err error, status int, code string) {
	t.Helper()
	require.Error(t, err)
	problem := api.AsProblem(err)
	assert.Equal(t, []any{status, code}, []any{problem.Status, problem.Code}, problem.Detail)
}

func TestQuestionsOutlastAKilledCoreAndCanBeAskedWhileItIsDown(t *testing.T) {
	a := harness.Start(t)
	s := startScript(a, `andon ask first > first &
		until [ -e go ]; do sleep 0.02; done; echo > asking; andon ask second > second; cat`)
	first, dir := awaitWaiting(s, 1)[0], s.Path(".")

	a.Kill()
	a.WriteFile(dir+"/go", "")
	awaitLine(a, dir+"/asking")
	a.Restart()

	waiting := awaitWaiting(s, 2)
	assert.Equal(t, first, waiting[0])
	assert.Equal(t, api.Prompting, s.Now().Status)
	assert.Len(t, s.Snapshot().Escalations, 2)
	for _, question := range waiting {
		_, err := a.Client.Respond(a.Context(), question.ID, replyWith("to the "+question.Title))
		require.NoError(t, err)
		assert.Equal(t, "to the "+question.Title+"\n", awaitLine(a, dir+"/"+question.Title))
	}
	assert.Len(t, s.Events("escalation"), 4)
	s.Await("stop prompting", func(now api.Session) bool { return now.Status != api.Prompting })
}

func TestOfRacingAnswersOneWinsAndReachesTheAsker(t *testing.T) {
	a := harness.Start(t)
	s, id := startAsking(a, "Who?")
	responses := []api.Response{replyWith("one"), {Answer: api.Answer{Decision: api.Deny}}, replyWith("two"), replyWith("three")}
	printed := []string{"[0 one]", "[1 ]", "[0 two]", "[0 three]"}

	errs, ctx := make([]error, len(responses)), a.Context()
	var racing sync.WaitGroup
	for i, response := range responses {
		racing.Go(func() { _, errs[i] = a.Client.Respond(ctx, id, response) })
	}
	racing.Wait()

	winners := 0
	for i, err := range errs {
		if err != nil {
			assertProblem(t, err, http.StatusConflict, "already_answered")
			continue
		}
		winners++
		s.AwaitOutput(printed[i])
	}
	assert.Equal(t, 1, winners)
	assert.Len(t, s.Events("escalation.closed"), 1)
}

func TestABadResponseLeavesAnEscalationOpenAndARepeatedOneActsOnce(t *testing.T) {
	a := harness.Start(t)
	s, id := startAsking(a, "Which?")
	respond := func(nonce, id string, response api.Response) error {
		_, err := a.Client.Respond(client.WithNonce(a.Context(), nonce), id, response)
		return err
	}

	assertProblem(t, respond("a", "nosuchid", replyWith("x")), http.StatusNotFound, "unknown_escalation")
	assertProblem(t, respond("", id, replyWith("x")), http.StatusBadRequest, "nonce_required")
	assertProblem(t, respond("b", id, replyWith(" ")), http.StatusUnprocessableEntity, "bad_response")
	assertProblem(t, respond("c", id, api.Response{Answer: api.Answer{Decision: api.Approve}}), http.StatusUnprocessableEntity, "bad_response")
	assertProblem(t, respond("d", id, api.Response{Answer: api.Answer{Decision: "maybe"}}), http.StatusUnprocessableEntity, "bad_request")
	assert.Len(t, s.Now().Waiting, 1)

	require.NoError(t, respond("e", id, replyWith("this")))
	assert.NoError(t, respond("e", id, replyWith("this")))
	assertProblem(t, respond("e", id, replyWith("that")), http.StatusConflict, "nonce_reused")
	s.AwaitOutput("[0 this]")
	assert.Len(t, s.Events("escalation.closed"), 1)
}

func TestAQuestionIsWithdrawnWhenItsAskerGoes(t *testing.T) {
	a := harness.Start(t)
	for _, end := range []string{"cancel", "stop"} {
		s := a.NewSession("shell", "andon ask 'Still there?'")
		id := awaitWaiting(s, 1)[0].ID

		a.MustRun(end, s.ID)

		awaitWaiting(s, 0)
		_, err := a.Client.Respond(a.Context(), id, replyWith("yes"))
		assertProblem(t, err, http.StatusConflict, "withdrawn")
	}
	withdrawn, err := a.Client.Escalations(a.Context(), api.EscalationWithdrawn)
	require.NoError(t, err)
	assert.Len(t, withdrawn, 2)
}

func TestAMessageNeverAnswersAQuestion(t *testing.T) {
	a := harness.Start(t)
	s, id := startAsking(a, "Go on?")

	send := a.Spawn(a.Command("send", s.ID, "a follow-up"))
	send.AwaitOutput("waits for an answer")
	s.AwaitEvents("message.dispatched", 1)
	a.MustRun("answer", id, "no")

	assert.Zero(t, send.Wait().Code)
	s.AwaitOutput("[0 no]")
	events := s.Events("escalation.closed", "message.settled")
	require.Len(t, events, 2)
	assert.Equal(t, "message.settled", events[1].Type)
}
