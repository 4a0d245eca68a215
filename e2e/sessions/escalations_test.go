package sessions

import (
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e/harness"
)

func TestQuestionsOutlastAKilledCoreAndCanBeAskedWhileItIsDown(t *testing.T) {
	a := harness.Start(t)
	s := harness.CreateScript(a, `andon ask first > first &
		until [ -e go ]; do sleep 0.02; done; echo > asking; andon ask second > second; cat`)
	first := harness.AwaitWaiting(s, 1)[0]
	dir := s.Path(".")

	a.Kill()
	a.WriteFile(dir+"/go", "")
	harness.AwaitLine(a, dir+"/asking")
	a.Restart()

	waiting := harness.AwaitWaiting(s, 2)
	assert.Equal(t, first, waiting[0])
	assert.Equal(t, api.Prompting, s.Get().Status)
	assert.Len(t, s.Snapshot().Escalations, 2)
	for _, question := range waiting {
		_, err := a.Client.Respond(a.Context(), question.ID, harness.ReplyWith("to the "+question.Title))
		require.NoError(t, err)
		assert.Equal(t, "to the "+question.Title+"\n", harness.AwaitLine(a, dir+"/"+question.Title))
	}
	assert.Len(t, s.Events("escalation"), 4)
	s.Await("stop prompting", func(now api.Session) bool { return now.Status != api.Prompting })
}

func TestOnlyOneOfSeveralConcurrentAnswersWinsAndReachesTheSession(t *testing.T) {
	a := harness.Start(t)
	s, id := harness.StartAsking(a, "Who?")
	responses := []api.Response{harness.ReplyWith("one"), {Answer: api.Answer{Decision: api.Deny}}, harness.ReplyWith("two"), harness.ReplyWith("three")}
	printed := []string{"[0 one]", "[1 ]", "[0 two]", "[0 three]"}

	errs := make([]error, len(responses))
	ctx := a.Context()
	var racing sync.WaitGroup
	for i, response := range responses {
		racing.Go(func() { _, errs[i] = a.Client.Respond(ctx, id, response) })
	}
	racing.Wait()

	winners := 0
	for i, err := range errs {
		if err != nil {
			harness.AssertRefused(t, err, http.StatusConflict, "already_answered")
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
	s, id := harness.StartAsking(a, "Which?")
	respond := func(nonce, id string, response api.Response) error {
		_, err := a.Client.Respond(client.WithNonce(a.Context(), nonce), id, response)
		return err
	}

	harness.AssertRefused(t, respond("a", "nosuchid", harness.ReplyWith("x")), http.StatusNotFound, "unknown_escalation")
	harness.AssertRefused(t, respond("", id, harness.ReplyWith("x")), http.StatusBadRequest, "nonce_required")
	harness.AssertRefused(t, respond("b", id, harness.ReplyWith(" ")), http.StatusUnprocessableEntity, "bad_response")
	harness.AssertRefused(t, respond("c", id, api.Response{Answer: api.Answer{Decision: api.Approve}}), http.StatusUnprocessableEntity, "bad_response")
	harness.AssertRefused(t, respond("d", id, api.Response{Answer: api.Answer{Decision: "maybe"}}), http.StatusUnprocessableEntity, "bad_request")
	assert.Len(t, s.Get().Waiting, 1)

	require.NoError(t, respond("e", id, harness.ReplyWith("this")))
	assert.NoError(t, respond("e", id, harness.ReplyWith("this")))
	harness.AssertRefused(t, respond("e", id, harness.ReplyWith("that")), http.StatusConflict, "nonce_reused")
	s.AwaitOutput("[0 this]")
	assert.Len(t, s.Events("escalation.closed"), 1)
}

func TestAQuestionIsWithdrawnWhenItsSessionIsCancelledOrStopped(t *testing.T) {
	a := harness.Start(t)
	for _, end := range []string{"cancel", "stop"} {
		s := a.NewSession("shell", "andon ask 'Still there?'")
		id := harness.AwaitWaiting(s, 1)[0].ID

		a.MustRun(end, s.ID)

		harness.AwaitWaiting(s, 0)
		_, err := a.Client.Respond(a.Context(), id, harness.ReplyWith("yes"))
		harness.AssertRefused(t, err, http.StatusConflict, "withdrawn")
	}
	withdrawn, err := a.Client.Escalations(a.Context(), api.EscalationWithdrawn)
	require.NoError(t, err)
	assert.Len(t, withdrawn, 2)
}

func TestAMessageNeverAnswersAQuestion(t *testing.T) {
	a := harness.Start(t)
	s, id := harness.StartAsking(a, "Go on?")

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
