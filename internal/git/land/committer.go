package land

import (
	"cmp"
	"context"
	"os"
	"strings"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/gitcmd"
)

// signTimeout leaves the user time to touch a key or type its passphrase.
const signTimeout = 2 * time.Minute

// committer makes the commits that land. It commits in the user's name, and signs if the user's config says so.
type committer struct {
	git   gitcmd.Runner
	signs bool
}

// newCommitter reads the user's identity and signing settings. Git runs in the user's checkout, because the config may
// name the signing program by a relative path, and the session's copy of that program must never run.
func newCommitter(ctx context.Context, l Landing) (committer, error) {
	runner := l.repo().WithEnv("GPG_TTY=") // The signing program must not prompt on the worker's terminal.
	config, err := runner.Settings(ctx, `^(author|committer|user)\.(name|email)$`)
	if err != nil {
		return committer{}, err
	}
	for _, role := range []string{"author", "committer"} {
		for _, part := range []string{"name", "email"} {
			variable := strings.ToUpper("GIT_" + role + "_" + part)
			if value := cmp.Or(os.Getenv(variable), config[role+"."+part], config["user."+part]); value != "" {
				runner = runner.WithEnv(variable + "=" + value)
			}
		}
	}
	config, err = runner.Settings(ctx, `^commit\.gpgsign$`, "--type=bool")
	return committer{git: runner, signs: config["commit.gpgsign"] == "true"}, err
}

// withAuthor returns a committer that keeps the author of another commit, given as GIT_AUTHOR_ variables.
func (c committer) withAuthor(author []string) committer {
	c.git = c.git.WithEnv(author...)
	return c
}

func (c committer) commit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	if !c.signs {
		return gitcmd.CommitTree(ctx, c.git, tree, message, parents...)
	}
	signing, cancel := context.WithTimeout(ctx, signTimeout)
	defer cancel()
	commit, err := gitcmd.WriteCommit(signing, c.git, "--gpg-sign", tree, message, parents)
	if err != nil && ctx.Err() == nil {
		return "", api.Conflict(codeCantSign, "can't sign the commit, as commit.gpgSign asks: %v", err).
			WithHint("unlock the key in its agent, or run `git config commit.gpgSign false` in %s; then land again", c.git.Dir())
	}
	return commit, err
}

func (c committer) commitIfChanged(ctx context.Context, tree, message, parent string) (string, error) {
	if same, err := gitcmd.SameFiles(ctx, c.git, parent, tree); err != nil || same {
		return parent, err
	}
	return c.commit(ctx, tree, message, parent)
}
