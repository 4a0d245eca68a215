package git

import (
	"cmp"
	"context"
	"os"
	"strings"
	"time"

	"github.com/andon/andon/api"
)

// signLimit leaves time to touch a key or type its passphrase.
const signLimit = 2 * time.Minute

// user makes the commits that land as git would make the user's own: in their name, and signed if they sign.
type user struct {
	git   runner
	signs bool
}

// user runs in their checkout, so that a signing program which the config names is never the session's copy.
func (l Landing) user(ctx context.Context) (user, error) {
	git := l.repo().withEnv("GPG_TTY=") // It is not ours to prompt on.
	config, err := git.settings(ctx, `^(author|committer|user)\.(name|email)$`)
	if err != nil {
		return user{}, err
	}
	for _, role := range []string{"author", "committer"} {
		for _, part := range []string{"name", "email"} {
			variable := strings.ToUpper("GIT_" + role + "_" + part)
			if value := cmp.Or(os.Getenv(variable), config[role+"."+part], config["user."+part]); value != "" {
				git = git.withEnv(variable + "=" + value)
			}
		}
	}
	config, err = git.settings(ctx, `^commit\.gpgsign$`, "--type=bool")
	return user{git, config["commit.gpgsign"] == "true"}, err
}

// replaying keeps the author of another commit, given as variables.
func (u user) replaying(author []string) user {
	u.git = u.git.withEnv(author...)
	return u
}

func (u user) commit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	if !u.signs {
		return commitTree(ctx, u.git, tree, message, parents...)
	}
	signing, cancel := context.WithTimeout(ctx, signLimit)
	defer cancel()
	commit, err := writeCommit(signing, u.git, "--gpg-sign", tree, message, parents)
	if err != nil && ctx.Err() == nil {
		return "", api.Conflict(codeCantSign, "can't sign the commit, as commit.gpgSign asks: %v", err).
			WithHint("unlock the key in its agent, or run `git config commit.gpgSign false` in %s; then land again", u.git.Dir())
	}
	return commit, err
}

func (u user) commitIfChanged(ctx context.Context, tree, message, parent string) (string, error) {
	if same, err := sameFiles(ctx, u.git, parent, tree); err != nil || same {
		return parent, err
	}
	return u.commit(ctx, tree, message, parent)
}
