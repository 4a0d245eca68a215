package hints

import (
	"cmp"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

// sendLine sends a request that is written as "METHOD /path BODY". It applies the edits to the request first.
func sendLine(a *harness.Andon, line string, edits ...func(*http.Request)) harness.Response {
	method, rest, _ := strings.Cut(line, " ")
	path, body, _ := strings.Cut(rest, " ")
	request := a.Request(method, path, body)
	for _, edit := range edits {
		edit(request)
	}
	return a.Do(request)
}

func withHeader(name, value string) func(*http.Request) {
	return func(r *http.Request) { r.Header.Set(name, value) }
}

func TestARequestThatIsChangedAsItsHintSaysSucceeds(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker, harness.WithConfig(writerAgent))
	s := a.Puppet()
	a.MustRun("checkpoint", s.ID)
	cursor := s.Snapshot().Cursor
	names := strings.NewReplacer("SESSION", "/api/sessions/"+s.ID, "CURSOR", cursor, "REPO", a.Repo,
		"LARGE", strings.Repeat("x", api.MaxText+1))
	const entrants = `{"agent":"writer"},{"agent":"writer"}`
	require.Less(t, sendLine(a, `POST /api/tokens {"name":"one","role":"viewer"}`, withHeader(api.NonceHeader, "used")).Status, 300)

	for _, c := range []struct {
		refused      string
		header       []string
		hint, follow string // by default, follow is the refused request without the header
	}{
		{`GET /api/nothing`, nil, "/openapi.json lists them", `GET /openapi.json`},
		{`POST /api/sessions {"cols":"wide"}`, nil, "/openapi.json describes each request", `GET /openapi.json`},
		{`DELETE /api/tokens/nothing`, nil, "andon token lists them", `GET /api/tokens`},
		{`DELETE /api/workers/nothing`, nil, "andon workers lists them", `GET /api/workers`},
		{`GET /api/sessions/nothing`, nil, "andon ls lists them", `GET SESSION`},
		{`GET /api/sessions`, []string{"Authorization", ""}, "send the token in core.json as Authorization: Bearer TOKEN", ""},
		{`POST SESSION/input {"mode":"literal","keys":"a"}`, []string{"Content-Type", "text/plain"}, "send JSON, with Content-Type: application/json", ""},
		{`POST SESSION/input {"mode":"literal","keys":"b"}`, []string{api.NonceHeader, ""}, "send a new random one each time", ""},
		{`POST /api/tokens {"name":"two","role":"viewer"}`, []string{api.NonceHeader, "used"}, "make a new one for each change", ""},
		{`GET SESSION/keyboard`, nil, "or POST to the session's input", `POST SESSION/input {"mode":"literal","keys":"c"}`},
		{`POST SESSION/input {"mode":"literal","keys":"LARGE"}`, nil, "send it in parts", `POST SESSION/input {"mode":"literal","keys":"x"}`},
		{`POST SESSION/messages {"text":"LARGE"}`, nil, "put the text in a file, and name the file", `PUT SESSION/files/task.txt LARGE`},
		{`GET /api/sessions?cursor=nothing`, nil, "pass one from an earlier answer, or none", `GET /api/sessions?cursor=CURSOR`},
		{`GET /api/sessions?cursor=CURSOR000`, nil, "fetch the sessions again", `GET /api/sessions`},
		{`POST /api/sessions {"base":"main","worktree":false}`, nil, "leave out the base, or let the session have a worktree", `POST /api/sessions {"base":"main"}`},
		{`POST /api/sessions {"labels":{"":"yes"}}`, nil, "write it as NAME=VALUE", `POST /api/sessions {"labels":{"gpu":"yes"}}`},
		{`POST /api/sessions {"agent":"writer","budget_usd":1,"no_budget":true}`, nil, "leave out budget_usd or no_budget", `POST /api/sessions {"agent":"writer","no_budget":true}`},
		{`POST SESSION/comments {"path":"a","line":1,"text":"Why?","occurrences":[{"line":1,"before":[],"after":["` + strings.Repeat("x", 101) + `"]}]}`, nil, "leave out occurrences", `POST SESSION/comments {"path":"a","line":1,"text":"Why?"}`},
		{`POST /api/sessions {"repo":"file://me:secret@REPO"}`, nil, "with no password or token", `POST /api/sessions {"repo":"file://REPO"}`},
		{`PATCH SESSION {}`, nil, "give a model, approvals, a budget above 0, or no_budget", `PATCH SESSION {"no_budget":true}`},
		{`POST SESSION/fork {"base":"main"}`, nil, "leave out repo, base and worktree", `POST SESSION/fork {}`},
		{`POST /api/races {"repo":"REPO","entrants":[` + entrants + `]}`, nil, "give the race a prompt or a bead", `POST /api/races {"repo":"REPO","prompt":"go","entrants":[` + entrants + `]}`},
		{`POST /api/races {"repo":"REPO","prompt":"go","entrants":[{"agent":"writer","base":"main"},{"agent":"writer"}]}`, nil, "give those to the race", `POST /api/races {"repo":"REPO","prompt":"go","base":"main","entrants":[` + entrants + `]}`},
	} {
		t.Run(c.hint, func(t *testing.T) {
			var edits []func(*http.Request)
			if c.header != nil {
				edits = append(edits, withHeader(c.header[0], c.header[1]))
			}
			refusal := sendLine(a, names.Replace(c.refused), edits...)
			require.Contains(t, harness.Decode[api.Problem](t, refusal.Body).Hint, c.hint, refusal.Body)

			answer := sendLine(a, names.Replace(cmp.Or(c.follow, c.refused)))

			assert.Less(t, answer.Status, 300, answer.Body)
		})
	}
	s.AwaitTyped("abcx")
}

func TestAHostOrOriginIsAnsweredOnceItsHintIsFollowed(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker, harness.WithServeArgs("--no-worker"))
	edits := map[string]func(*http.Request){
		"allowed_hosts":   func(r *http.Request) { r.Host = "andon.test" },
		"allowed_origins": withHeader("Origin", "https://page.test"),
	}
	for key, edit := range edits {
		assert.Equal(t, "add it to "+key+" in the config, and restart the core", sendLine(a, "GET /api/sessions", edit).Problem().Hint)
	}

	a.WriteFile(a.Config, "allowed_hosts = ['andon.test']\nallowed_origins = ['https://page.test']\n")
	a.Restart()

	for key, edit := range edits {
		assert.Equal(t, http.StatusOK, sendLine(a, "GET /api/sessions", edit).Status, key)
	}
}

func TestTheCoresOwnTokenIsReplacedAsItsHintSays(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker, harness.WithServeArgs("--no-worker"))
	own := harness.Must(a.Client.Tokens(a.Context()))(t)[0]
	old := a.As(a.Token)

	refusal := a.Run("token", "revoke", own.ID).Stderr
	require.Contains(t, refusal, "delete core.json in its data folder, and start it again")
	harness.MustRunLine(t, a, harness.WithQuoted(`{1}; rm "$ANDON_DATA/core.json"`, refusal))
	a.Restart()

	a.MustRun("ls")
	harness.AssertFails(t, old.Run("ls"), 1, "refused the token")
}

func TestANamedTokenThatCannotSignOutIsEndedAsItsHintSays(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker, harness.WithServeArgs("--no-worker"))
	ada := a.As(a.NewToken("ada", api.OperatorRole, "").Token)

	require.ErrorContains(t, ada.Client.SignOut(a.Context()), "andon token revoke ends a named one")
	ada.MustRun("token", "revoke", "ada")

	harness.AssertFails(t, ada.Run("ls"), 1, "refused the token")
}

func TestASpentSignInCodeIsReplacedAsItsHintSays(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker, harness.WithServeArgs("--no-worker"))
	_, err := a.Client.SignIn(a.Context(), "spent")
	require.ErrorContains(t, err, "run andon for a new one")

	_, code, _ := strings.Cut(a.MustRun(), "#code=")

	a.As(harness.Must(a.Client.SignIn(a.Context(), code))(t)).MustRun("ls")
}

func TestACommandRefusedForABusySessionSucceedsOnceItsHintIsFollowed(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker, harness.WithStandInRuntimes())
	origin := harness.RunSession(t, a, harness.Script("echo work >work"))
	a.MustRun("checkpoint", origin.ID)
	// No worker has this label, so the fork stays queued.
	fork := harness.Must(a.Client.Fork(a.Context(), origin.ID, api.NewFork{NewSession: api.NewSession{Labels: map[string]string{"gpu": "yes"}}}))(t)
	watched := harness.StartSession(a, api.NewSession{Runtime: "readonly", Command: []string{"cat"}})
	gate := a.Path("gate")
	harness.ConfigureRepo(a, `check = "until [ -e `+gate+` ]; do sleep 0.05; done"`)
	landing := harness.RunSession(t, a, harness.Script("echo landed >landed"))
	second := harness.RunSession(t, a, harness.Script("echo second >second"))
	a.MustRun("checkpoint", landing.ID)
	harness.QueueLanding(t, a, landing, api.NewLanding{})
	followHints(t, a, []hintCase{
		{"echo " + origin.ID, `andon rm --force $S`, "wait for that, or stop the fork", `andon stop ` + fork.ID + `; andon rm --force $S`, `removed`},
		{"echo " + watched.ID, `andon cancel $S`, "stop the session instead", `andon stop $S`, `stopped`},
		{"echo " + landing.ID, `andon rewind $S 1`, "wait for that to end", `touch ` + gate + `; until andon rewind $S 1; do sleep 0.05; done`, `the files are back`},
		{`rm ` + gate + `; echo ` + second.ID, `andon land $S >/dev/null 2>&1 3>&1 & until andon show $S | grep -q 'being checked'; do sleep 0.05; done; andon rm $S`, "wait for that to end", `touch ` + gate + `; until andon rm $S; do sleep 0.05; done; git show main:second`, `second$`},
	})
}

func TestAnAgentAtWorkIsLandedRewoundAndForkedAsTheHintsSay(t *testing.T) {
	c := chat.StartPi(t, harness.WithoutDocker)
	c.Andon.MustRun("checkpoint", c.ID)
	c.Andon.WriteFile(c.Path("work.txt"), "work\n")
	c.Send("go on", model.Held("so", " far"))
	c.Andon.Model.AwaitHeld()
	id := "echo " + c.ID
	followHints(t, c.Andon, []hintCase{
		{id, `andon rewind $S 1`, "cancel that, or fork the session", `F=$(andon fork $S --at 1 2>/dev/null); andon exec $F ls`, `^README.md$`},
		{id, `andon land $S`, "wait for its turn to end, or cancel that", `andon cancel $S; andon land $S; git show main:work.txt`, `work$`},
	})
}

func TestAnRPCCallThatIsChangedAsItsHintSaysSucceeds(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker, harness.WithServeArgs("--no-worker"))
	s := a.Create(api.NewSession{Title: "by name"})
	call := harness.RPCCall(1, "getSnapshot", `{"id": "`+s.ID+`"}`)

	assert.Contains(t, harness.PostRPC(a, "list", harness.RPCCall(1, "getSnapshot", `["`+s.ID+`"]`)).Body, "give them by name, in an object")
	assert.Contains(t, harness.PostRPC(a, "object", call).Body, `"by name"`)
	followHints(t, a, []hintCase{
		{"echo '" + call + "'", `printf '%s\r\n\r\n' "$S" | andon rpc`, "Content-Length: BYTES, an empty line, then the JSON", `printf 'Content-Length: %d\r\n\r\n%s' ${#S} "$S" | andon rpc`, `"by name"`},
	})
}
