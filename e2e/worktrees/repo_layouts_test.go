package worktrees

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
)

func TestASessionRunsInTheFolderThatItWasStartedFrom(t *testing.T) {
	a := harness.Start(t)
	service := harness.AddMonorepo(t, a)
	harness.ConfigureRepo(a, `copy = ["**/.env*"]
		setup = "echo built > built"
		check = "cat .env services/mail/.env built services/mail/where"`)

	s := newAsUser(t, a, service, `"$ANDON" new -- sh -c 'cat .env ../../built && pwd -P >> where'`)
	harness.Must(a.Client.Resume(a.Context(), s.ID))(t)
	s.AwaitStatus(api.Ended)

	here := s.Path("services/mail")
	assert.Equal(t, here+"\n"+here+"\n", a.ReadFile(filepath.Join(here, "where")))
	assert.Equal(t, here, a.MustRun("exec", s.ID, "--", "printenv", "PWD"))
	assert.Contains(t, newAsUser(t, a, a.Repo, `"$ANDON" fork `+s.ID+` -- cat name`).Output(), "mail")
	a.MustRun("land", s.ID)
	assert.FileExists(t, filepath.Join(service, "where"))
}

func TestASessionStartedFromAnUntrackedFolderRunsInTheNearestOneAbove(t *testing.T) {
	a := harness.Start(t)

	s := newAsUser(t, a, harness.AddMonorepo(t, a), `mkdir -p built/deep; cd built/deep; "$ANDON" new -- cat name`)

	assert.Contains(t, strings.Join(s.Get().Notices, "\n"), "no folder services/mail/built/deep")
}

func TestAnAgentInASubfolderEditsItsWholeWorktreeWithoutAsking(t *testing.T) {
	a := harness.Start(t, harness.WithPi())
	a.Model.Script(
		model.Call("write", model.Input{"path": "here.txt", "content": "here\n"}),
		model.Call("write", model.Input{"path": "../../top.txt", "content": "top\n"}), model.Say("Done."))

	s := a.Session(harness.RunInShell(t, a, harness.AddMonorepo(t, a), `"$ANDON" new --agent pi "write both"`))

	require.Empty(t, s.Await("finish or ask", func(now api.Session) bool { return now.Finished || len(now.Waiting) > 0 }).Waiting)
	assert.FileExists(t, s.Path("services/mail/here.txt"))
	assert.FileExists(t, s.Path("top.txt"))
}

func TestAProjectsSettingsAndCopiedFilesApplyInEveryRepositoryLayout(t *testing.T) {
	const (
		bare      = `git clone -q --bare repo shop/.bare; git -C shop/.bare worktree add -q ../feature; git -C shop/.bare worktree add -q ../main main;`
		withLink  = bare + `echo 'gitdir: ./.bare' > shop/.git;`
		submodule = `git init -qb main app; git -C app -c protocol.file.allow=always submodule -q add "$PWD/repo" lib;`
	)
	// Each script creates its layout beside the repo. The config names the folder entry. Only the folder envIn
	// has a .env file. The session starts from the folder start, and lands in the checkout landsIn.
	for name, layout := range map[string]struct{ script, entry, envIn, start, landsIn string }{
		"a linked worktree":        {`git -C repo worktree add -q ../feature`, "repo", "repo", "feature", "feature"},
		"a folder with .bare":      {withLink, "shop", "shop/main", "shop", "shop/main"},
		"the same with no .git":    {bare, "shop/main", "shop", "shop", "shop/main"},
		"a worktree of .bare":      {withLink, "shop/main", "shop/main", "shop/feature", "shop/feature"},
		"a bare repo alone":        {`git clone -q --bare repo shop/.bare`, "shop/.bare", "shop", "shop", "shop/.bare"},
		"a submodule":              {submodule, "app/lib", "app/lib", "app/lib", "app/lib"},
		"a submodule's worktree":   {submodule + `git -C app/lib worktree add -q "$PWD/feature"`, "app/lib", "app/lib", "feature", "feature"},
		"the repository's own git": {`true`, "repo", "repo", "repo/.git/refs", "repo"},
	} {
		t.Run(name, func(t *testing.T) {
			a := harness.Start(t)
			harness.RunInShell(t, a, a.Repo, "echo .env > .gitignore; git add .; git commit -qm Ignore; cd ..; "+layout.script)
			a.WriteFile(a.Path(layout.envIn+"/.env"), "copied\n")
			a.WriteFile(a.Config, fmt.Sprintf("[[repos]]\npath = %q\ncopy = ['.env']\ncheck = 'cat .env > ~/checked'", a.Path(layout.entry)))

			s := newAsUser(t, a, a.Path(layout.start), `"$ANDON" new -- sh -c 'cp .env work.txt && git add . && git commit -qm Work'`)
			a.MustRun("land", s.ID)
			a.MustRun("rm", s.ID)

			assert.True(t, harness.Must(a.Client.Repo(a.Context(), a.Path(layout.start)))(t).HasCheck)
			assert.Equal(t, "copied\n", a.ReadFile(a.Path("home/checked")))
			assert.Equal(t, "copied", a.Git(a.Path(layout.landsIn), "show", "HEAD:work.txt"))
			if filepath.Base(layout.landsIn) != ".bare" {
				assert.Empty(t, a.Git(a.Path(layout.landsIn), "status", "--short"))
			}
		})
	}
}

func TestASessionOutlivesTheLinkedWorktreeThatItWasStartedFrom(t *testing.T) {
	a := harness.Start(t)
	s := newAsUser(t, a, a.Repo, `git worktree add -q ../feature; cd ../feature; "$ANDON" new -- touch work.txt`)
	a.Git(a.Repo, "worktree", "remove", a.Path("feature"))

	newAsUser(t, a, a.Repo, `"$ANDON" fork `+s.ID+` -- cat work.txt`)
	a.MustRun("land", s.ID)

	a.Git(a.Repo, "cat-file", "-e", "feature:work.txt")
}

func TestInAGitCryptRepoFilesAreDecryptedAndLandEncrypted(t *testing.T) {
	a := harness.Start(t)
	harness.RunInShell(t, a, a.Repo, `git-crypt init; echo '*.vault filter=git-crypt diff=git-crypt' > .gitattributes
		echo first > keys.vault; git add .; git commit -qm Vault`)
	harness.ConfigureRepo(a, `check = "grep first keys.vault && grep second keys.vault"`)

	s := harness.RunSession(t, a, harness.Script("grep first keys.vault && echo second >> keys.vault && git commit -qam More && echo third > new.vault"))
	assert.Contains(t, newAsUser(t, a, a.Repo, `"$ANDON" fork `+s.ID+` -- cat new.vault`).Output(), "third")
	a.MustRun("land", s.ID)
	a.MustRun("rm", s.ID)

	for name, text := range map[string]string{"keys.vault": "first\nsecond\n", "new.vault": "third\n"} {
		assert.Equal(t, text, a.ReadFile(filepath.Join(a.Repo, name)))
		assert.True(t, strings.HasPrefix(a.Git(a.Repo, "cat-file", "blob", "main:"+name), "\x00GITCRYPT"), name)
	}
	assert.Empty(t, a.Git(a.Repo, "status", "--short"))
}

func TestAnAgentsCommitsRunTheHooksThatGitIgnores(t *testing.T) {
	// These stand in for husky: they lay out the files that its two versions generate.
	for name, layout := range map[string]string{
		"husky 9": `git config core.hooksPath .husky/_; echo 'echo refused; exit 1' > .husky/pre-commit
			printf '#!/bin/sh\nsh -e .husky/pre-commit\n' > .husky/_/pre-commit; chmod +x .husky/_/pre-commit`,
		"husky 8": `git config core.hooksPath .husky; echo 'echo refused; exit 1' > .husky/_/husky.sh
			printf '#!/bin/sh\n. "$(dirname "$0")/_/husky.sh"\n' > .husky/pre-commit; chmod +x .husky/pre-commit`,
	} {
		t.Run(name, func(t *testing.T) {
			a := harness.Start(t)
			harness.RunInShell(t, a, a.Repo, `mkdir -p .husky/_; echo '*' > .husky/_/.gitignore; `+layout+`; git add .; git commit -qnm Husky`)

			s := harness.RunSession(t, a, harness.Script("! git commit --allow-empty -m Work"))

			assert.Contains(t, s.Output(), "refused")
			assert.Empty(t, s.Get().Notices)
			assert.Empty(t, a.MustRun("diff", s.ID))
		})
	}
}
