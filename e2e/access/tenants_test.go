package access

import (
	"bufio"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

// tenant is a tenant named "shop" that has one of each kind of resource. Its Andon uses the token of its operator.
type tenant struct {
	*harness.Andon
	t       *testing.T
	session *harness.Session
	ids     map[string]string // the value of each placeholder in routes
}

// secret is a word that appears in all of the tenant's data.
const secret = "confidential"

func populateTenant(t *testing.T, a *harness.Andon) *tenant {
	t.Helper()
	s := &tenant{Andon: a.As(a.NewToken(secret, api.OperatorRole, "shop").Token), t: t}
	ctx := t.Context()
	worker := s.StartWorker("box", "--label", "kind="+secret)
	s.Beads.Add(harness.Bead{ID: "t-one", Title: secret})

	agent := chat.OpenACP(t, s.Andon, api.NewSession{Repo: a.Repo, Agent: "standin", Title: secret})
	agent.Send(chat.ACPAskToRun(secret))
	agent.Respond(agent.AwaitApproval(), api.Response{Answer: api.Answer{Decision: api.Approve}, Always: api.RepoScope})
	agent.AwaitTurn(api.OutcomeCompleted)
	agent.Stop()

	asking := harness.Script(`echo "$1" | tee file; andon ask "$1"; exec cat`, secret)
	asking.Repo = a.Repo
	asking.Title = secret
	s.session = s.Create(asking)
	escalation := harness.AwaitWaiting(s.session, 1)[0]
	s.session.Type(" ") // This puts the session in the core's cache for input, which must check the tenant too.
	job := harness.AwaitJob(t, s.Andon, harness.Must(s.Client.StartJob(ctx, s.session.ID, api.NewJob{Command: api.Command{"echo", secret}}))(t))
	race := harness.Decode[api.Race](t, s.Do(s.Request("POST", "/races", `{"repo": "`+a.Repo+`", "title": "`+secret+`",
		"entrants": [{"command": ["touch", "a"]}, {"command": ["touch", "b"]}]}`)).Body)
	require.Len(t, race.Entries, 2)
	a.Await("the race to end", func() bool {
		return harness.Decode[api.Race](t, s.Do(s.Request("GET", "/races/"+race.ID, "")).Body).State == api.RaceDone
	})
	harness.Must(s.Client.SetDispatch(ctx, api.Dispatch{Repo: a.Repo, Agent: secret}, false))(t)

	s.ids = map[string]string{
		"{sessions}": s.session.ID, "{escalations}": escalation.ID, "{job}": job.ID, "{worker}": worker.ID,
		"{races}": race.ID, "{entrant}": race.Entries[0].SessionID,
		"{rules}":   harness.Must(s.Client.Rules(ctx))(t)[0].ID,
		"{comment}": harness.Must(s.Client.AddComment(ctx, s.session.ID, api.NewComment{Path: "file", Line: 1, Text: secret}))(t).ID,
		"{tokens}":  s.NewToken("spare", api.ViewerRole, "").ID,
	}
	return s
}

var inBraces = regexp.MustCompile(`\{\w+\}`)

// fill replaces the placeholders in a route's path, query or body.
func (s *tenant) fill(text string) string {
	return inBraces.ReplaceAllStringFunc(text, func(word string) string {
		switch word {
		case "{repo}":
			return s.Repo
		case "{path}":
			return "file"
		case "{code}":
			return harness.Must(s.Client.NewSignInCode(s.Context()))(s.t)
		}
		require.Contains(s.t, s.ids, word, "populateTenant must create one")
		return s.ids[word]
	})
}

// call sends a route's request. If the response is a stream, it does not read it.
func (s *tenant) call(as *harness.Andon, r route) (status int, answer string) {
	method, path, _ := strings.Cut(r.pattern, " ")
	path = strings.Replace(path, "{id}", "{"+strings.Split(path, "/")[1]+"}", 1)
	response := as.Open(as.Request(method, s.fill(path+"?"+r.query), s.fill(r.body)))
	defer response.Body.Close()
	if response.Header.Get("Content-Type") == "text/event-stream" {
		return response.StatusCode, "a stream"
	}
	return response.StatusCode, string(harness.Must(io.ReadAll(response.Body))(s.t))
}

func (s *tenant) assertServed(as *harness.Andon, r route) {
	status, answer := s.call(as, r)
	// A conflict also shows that the request was valid, and that what it named exists.
	valid := status < http.StatusBadRequest || status == http.StatusConflict || status == http.StatusUpgradeRequired
	assert.True(s.t, valid, "%s gave %d: %s", r.pattern, status, answer)
}

// assertHidden checks that an outsider learns nothing from a route. The response may repeat ids that were in the request.
func (s *tenant) assertHidden(from *harness.Andon, r route) {
	status, answer := s.call(from, r)
	if r.outsider == ownView {
		assert.True(s.t, status < http.StatusBadRequest || status == http.StatusConflict, "%s gave %d: %s", r.pattern, status, answer)
	} else {
		assert.Equal(s.t, r.outsider, status, "%s: %s", r.pattern, answer)
	}
	assert.NotContains(s.t, answer, secret, r.pattern)
	for word, id := range s.ids {
		if status != hidden && !strings.Contains(r.body, word) {
			assert.NotContains(s.t, answer, id, "%s shows %s", r.pattern, word)
		}
	}
}

// assertChangedOnlyByItsOwn checks, in the event log, that no outsider has changed anything of the tenant's.
func (s *tenant) assertChangedOnlyByItsOwn() {
	for _, event := range harness.AllEvents(s.t, s.Andon)[1:] {
		assert.Regexp(s.t, "^(operator:"+secret+"|worker:.*|core|rule:.*)$", event.Actor, event.Type)
		assert.Equal(s.t, "shop", event.Tenant, event.Type)
	}
}

func TestEveryRouteEnforcesRolesAndTenants(t *testing.T) {
	a := harness.Start(t, harness.WithBeads(), harness.WithACPStandIn(), harness.WithServeArgs("--no-worker"))
	var known []string
	for _, r := range routes {
		known = append(known, r.pattern)
	}
	require.ElementsMatch(t, harness.DocumentedRoutes(t, a), known, "each route must be in the list, which says who may call it, and how")
	s := populateTenant(t, a)

	rival := a.As(a.NewToken("rival", api.OperatorRole, "rival").Token)
	viewer := a.As(s.NewToken("vic", api.ViewerRole, "").Token)
	worker := a.As(s.NewToken("box", api.WorkerRole, "").Token)
	admitted := map[audience][]*harness.Andon{
		forAnyone: {s.Andon, viewer, worker}, forEveryRole: {s.Andon, viewer, worker},
		forPeople: {s.Andon, viewer}, forOperators: {s.Andon}, forWorkers: {worker},
	}
	for _, r := range routes {
		for _, as := range []*harness.Andon{s.Andon, viewer, worker} {
			if !slices.Contains(admitted[r.who], as) {
				status, answer := s.call(as, r)
				assert.Equal(t, http.StatusForbidden, status, "%s: %s", r.pattern, answer)
			} else if as != s.Andon {
				s.assertServed(as, r)
			}
		}
		if slices.Contains(admitted[r.who], s.Andon) {
			s.assertHidden(rival, r)
			// The administrator manages every tenant's tokens, and sees none of their work.
			if !strings.Contains(r.pattern, " /tokens") {
				s.assertHidden(a, r)
			}
		}
	}
	for _, shared := range []string{"terminal", "chat"} {
		assert.Equal(t, hidden, rival.Open(harness.StreamRequest(rival, "/events?"+shared+"="+s.session.ID)).StatusCode, shared)
	}
	for _, repo := range []string{a.Home, "file://" + a.Repo} {
		assert.Equal(t, http.StatusForbidden, viewer.Do(viewer.Request("GET", "/repo?repo="+repo, "")).Status, "a repo that is not in use")
	}
	s.assertChangedOnlyByItsOwn()
	assert.Equal(t, secret, harness.Must(s.Client.Dispatches(a.Context()))(t)[0].Agent)

	for _, r := range routes {
		if slices.Contains(admitted[r.who], s.Andon) {
			s.assertServed(s.Andon, r)
		} else if r.who == forAdministrator && r.pattern != "POST /shutdown" {
			s.assertServed(a, r)
		}
	}
}

func TestTenantsShareNoIdempotencyKeysStreamsOrNotices(t *testing.T) {
	a := harness.Start(t, harness.WithConfig(harness.SaveNotices))
	shop := a.As(a.NewToken("ada", api.OperatorRole, "shop").Token)
	namesake := a.As(a.NewToken("ada", api.OperatorRole, "").Token)
	shop.StartWorker("box")
	stream := a.Open(harness.StreamRequest(a, "/events"))

	for tenant, as := range map[string]*harness.Andon{"shop": shop, api.DefaultTenant: namesake} {
		ctx := client.WithNonce(a.Context(), "the same")
		request := harness.Script(`andon ls --json > seen; read -r key; andon ask "$key"`)
		request.Repo = a.Repo
		request.Title = "of " + tenant
		s := as.Session(harness.Must(as.Client.CreateSession(ctx, request))(t).ID)
		s.AwaitRunning()
		require.NoError(t, as.Client.Input(ctx, s.ID, api.Input{Keys: tenant + "?\r"}))

		notices, _ := harness.AwaitNotices(t, a, tenant+"?")
		assert.Equal(t, tenant, notices[len(notices)-1].Session.Tenant)
		assert.Equal(t, tenant, harness.Decode[[]api.Session](t, a.ReadFile(s.Path("seen")))[0].Tenant, "what its agent's token sees")
	}

	_, messages := harness.AwaitNotices(t, a, "shop?")
	assert.ElementsMatch(t, []string{"of shop: shop?", "of default: default?"}, messages)
	a.NewToken("last", api.ViewerRole, "")
	for lines, line := bufio.NewReader(stream.Body), ""; !strings.Contains(line, `"last"`); {
		line = harness.NextLine(t, lines, "data: ")
		assert.NotRegexp(t, `\bshop\b`, line)
	}
}

func TestRevokingAWorkersTokenEndsItsConnection(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	worker := a.StartWorker("box")

	a.MustRun("token", "revoke", "worker-box")

	assert.Contains(t, worker.Process().Wait().Stderr, "revoked")
}
