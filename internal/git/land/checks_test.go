package land_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/gittest"
)

func TestWorkInASubmoduleLandsOnlyOnceItIsPushed(t *testing.T) {
	t.Parallel()
	const (
		fill = "git submodule -q update --init\n"
		push = "git -C vendor/lib push -q origin HEAD:refs/heads/work\n"
	)
	commit := "(cd vendor/lib;" + gittest.AddFile("work") + ")\n"
	for name, c := range map[string]struct{ work, cause, fix string }{
		"committed":       {fill + commit + "git commit -qam bump", "its remote does not have", push},
		"tagged":          {fill + commit + "git -C vendor/lib tag v2", "its remote does not have", push},
		"not committed":   {fill + "echo work >vendor/lib/work", "not committed", commit + push},
		"not checked out": {"echo work >vendor/lib/work", "not checked out", "rm vendor/lib/work\n" + fill + commit + push},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.New(t)
			f.AddSubmodule()
			w := f.Session("echo mine >mine\n" + c.work)

			refusal := f.RefusedLanding(gittest.LandingOf(w, api.Squash), api.LandError)
			assert.Equal(t, []string{"vendor/lib/"}, refusal.Paths)
			assert.Contains(t, refusal.Cause, c.cause)
			assert.Equal(t, refusal.Cause, f.Preview(gittest.LandingOf(w, api.Squash)).Refusal.Output)

			f.Sh(w.Path, c.fix)
			f.Land(w, api.Squash)
			assert.Equal(t, "work", f.Sh(f.Dir, `git clone -q --recurse-submodules "$REPO" clone; cat clone/vendor/lib/work`))
		})
	}
}

func TestASubmoduleThatWasNotUpdatedAfterAMergeIsNotMovedBack(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.AddSubmodule()
	w := f.Session("git submodule -q update --init")
	f.Sh(f.Dir, "cd lib;"+gittest.AddFile("newer")+`cd "$REPO"; git submodule -q update --remote; git commit -qam bump`)
	f.Sh(w.Path, "git merge -q main; echo mine >mine; git add --all; git commit -qm mine")

	refusal := f.RefusedLanding(gittest.LandingOf(w, api.Squash), api.LandError)
	f.Sh(w.Path, gittest.QuotedCommand.FindStringSubmatch(refusal.Cause)[1])

	assert.Equal(t, "A mine", f.LandAsPreviewed(gittest.LandingOf(w, api.Squash)))
}

func TestANestedRepositoryThatWasAddedDoesNotLandAsAPointer(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("git init -q app; (cd app;" + gittest.AddFile("code") + "); git add . 2>/dev/null; git commit -qm app")

	assert.Equal(t, []string{"app/"}, f.RefusedLanding(gittest.LandingOf(w, api.Squash), api.LandError).Paths)

	f.Sh(w.Path, `mv app/.git "$TOP/app.git"; git rm -q --cached app`)
	assert.Equal(t, "A app/code", f.LandAsPreviewed(gittest.LandingOf(w, api.Squash)))
}

func TestANewSecretLandsOnlyIfItIsAllowedByName(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("echo KEY=1 >.env.local; echo KEY= >.env.example; echo key >id_ed25519")
	l := gittest.LandingOf(w, api.Squash)
	secrets := []string{".env.local", "id_ed25519"}

	assert.Equal(t, secrets, f.Preview(l).Secrets)
	assert.Equal(t, secrets, f.RefusedLanding(l, api.LandSecrets).Paths)
	l.Request.AllowSecrets = secrets[:1]
	assert.Equal(t, secrets[1:], f.RefusedLanding(l, api.LandSecrets).Paths)
	l.Request.AllowSecrets = secrets
	require.NoError(t, f.TryToLand(l))

	f.Sh(w.Path, "echo KEY=2 >.env.local")
	assert.Equal(t, "M .env.local", f.LandAsPreviewed(gittest.LandingOf(w, api.Squash)))
}

func TestASecretThatWasCommittedAndDeletedLandsOnlyBySquash(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("echo KEY=1 >.env.local; git add .; git commit -qm oops; git rm -q .env.local\n" + gittest.AddFile("mine"))

	for _, strategy := range []api.Strategy{api.Merge, api.Rebase} {
		assert.Equal(t, []string{".env.local"}, f.RefusedLanding(gittest.LandingOf(w, strategy), api.LandSecrets).Paths)
	}
	assert.Equal(t, "A mine", f.LandAsPreviewed(gittest.LandingOf(w, api.Squash)))
}

func TestTheDefaultMessageIsTheAgentsOwn(t *testing.T) {
	t.Parallel()
	const (
		cut     = "Please go through the cart, and fix whatever…"
		feature = "echo x >x; git add .; git commit -qm 'feat: add X' -m 'Because of Y.'\n"
	)
	for name, c := range map[string]struct{ title, script, want string }{
		"one commit":               {cut, feature + "echo loose >loose", "feat: add X\n\nBecause of Y."},
		"with a bead":              {"Cart\n\nBead: shop-1", feature, "feat: add X\n\nBecause of Y.\n\nBead: shop-1"},
		"several":                  {"Cart", feature + gittest.AddFile("two"), "Cart\n\n- feat: add X\n- two"},
		"several, and a title cut": {cut, feature + gittest.AddFile("two"), "feat: add X\n\n- feat: add X\n- two"},
		"a merge of the base":      {cut, feature + gittest.InUserRepo(gittest.AddFile("theirs")) + "git merge -q main", "feat: add X\n\nBecause of Y."},
		"none":                     {"Cart", "echo x >x", "Cart"},
		"none, and a title cut":    {cut, "echo x >x; echo y >src/y", "Update y, x"},
		"none since its landing":   {"Cart", "", "Cart"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.New(t)
			w := f.Session(c.script)
			if c.script == "" {
				f.Sh(w.Path, feature)
				f.Land(w, api.Squash)
				f.Sh(w.Path, "echo again >x")
			}
			l := gittest.LandingOf(w, api.Squash)
			l.Request.Message = c.title
			l.Request.DefaultMessage = true

			assert.Equal(t, c.want, f.Preview(l).Message)
			require.NoError(t, f.TryToLand(l))
			assert.Equal(t, c.want+"\n", f.Sh(f.Repo, "git log -1 --format=%B"))
		})
	}
}
