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

// signTimeout leaves time to touch a key or type its passphrase.
const signTimeout = 2 * time.Minute

// committer makes the commits that land as git would make the user's own: in their name, and signed if they sign.
type committer struct {
	git   gitcmd.Runner
	signs bool
}

// newCommitter runs in their checkout, so that a signing program which the config names is never the session's copy.
func newCommitter(ctx context.Context, l Landing) (committer, error) {
	runner := l.repo().WithEnv("GPG_TTY=") // It is not ours to prompt on.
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
	return committer{runner, config["commit.gpgsign"] == "true"}, err
}

// withAuthor keeps the author of another commit, given as variables.
func (u committer) withAuthor(author []string) committer {
	u.git = u.git.WithEnv(author...)
	return u
}

func (u committer) commit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	if !u.signs {
		return gitcmd.CommitTree(ctx, u.git, tree, message, parents...)
	}
	signing, cancel := context.WithTimeout(ctx, signTimeout)
	defer cancel()
	commit, err := gitcmd.WriteCommit(signing, u.git, "--gpg-sign", tree, message, parents)
	if err != nil && ctx.Err() == nil {
		return "", api.Conflict(codeCantSign, "can't sign the commit, as commit.gpgSign asks: %v", err).
			WithHint("unlock the key in its agent, or run `git config commit.gpgSign false` in %s; then land again", u.git.Dir())
	}
	return commit, err
}

func (u committer) commitIfChanged(ctx context.Context, tree, message, parent string) (string, error) {
	if same, err := gitcmd.SameFiles(ctx, u.git, parent, tree); err != nil || same {
		return parent, err
	}
	return u.commit(ctx, tree, message, parent)
}
