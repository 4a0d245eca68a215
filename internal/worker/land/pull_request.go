package land

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/lib/environ"
	"github.com/andon/andon/internal/worker/session"
)

// pullRequestTimeout keeps a remote that does not answer from blocking the repo's queue.
const pullRequestTimeout = 5 * time.Minute

// openPullRequest pushes the work, and opens a pull request for it unless one is open already. It sets
// that pull request as the outcome.
func (l *landing) openPullRequest(ctx context.Context, snapshot string) error {
	if err := l.git.Fetch(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, pullRequestTimeout)
	defer cancel()
	url, err := l.pushAndOpen(ctx, snapshot)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("pushing and opening the pull request did not finish in %v", pullRequestTimeout)
	}
	if err != nil {
		return err
	}
	l.record.PullRequest = &api.PullRequestOpened{ID: l.task.Land.ID, URL: url}
	return nil
}

func (l *landing) pushAndOpen(ctx context.Context, snapshot string) (url string, _ error) {
	remote, err := l.git.Remote(ctx)
	if err != nil {
		return "", err
	}
	gh, err := l.findGH()
	if err != nil {
		return "", err
	}
	message, err := l.git.Push(ctx, remote, snapshot)
	if err != nil {
		return "", err
	}
	listing, err := gh.pr(ctx, "", "list", "--state", "open", "--json", "url")
	if err != nil {
		return "", err
	}
	var open []struct {
		URL string `json:"url"`
	}
	if err := json.Unmarshal([]byte(listing), &open); err != nil {
		return "", fmt.Errorf("can't read what gh pr list printed: %w", err)
	}
	if len(open) > 0 {
		return open[0].URL, nil
	}
	title, body, _ := strings.Cut(strings.TrimSpace(message), "\n")
	return gh.pr(ctx, strings.TrimSpace(body), "create", "--title", title, "--body-file", "-")
}

// ghClient runs GitHub's CLI for the pull request of one branch.
type ghClient struct {
	program    string
	env        []string
	dir        string
	head, base string
}

func (l *landing) findGH() (ghClient, error) {
	env := l.Machine.Environment(map[string]string{"GH_PROMPT_DISABLED": "1", "GH_FORCE_TTY": "", "CLICOLOR_FORCE": "", "PWD": l.git.Repo})
	program, err := environ.FindProgram("gh", "/", env)
	if err != nil {
		return ghClient{}, api.Invalid(api.CodeGHMissing, "can't open a pull request: gh is not installed, or not on the PATH").
			WithHint("install it from https://cli.github.com, and run `gh auth login`")
	}
	return ghClient{program: program, env: env, dir: l.git.Repo, head: l.git.Branch, base: l.task.Land.Into}, nil
}

// pr runs a subcommand of `gh pr`, after the branch has been pushed, and returns its output.
func (gh ghClient) pr(ctx context.Context, stdin, command string, flags ...string) (string, error) {
	args := append([]string{"pr", command, "--head", gh.head, "--base", gh.base}, flags...)
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, gh.program, args...)
	cmd.Dir = gh.dir
	cmd.Env = gh.env
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		detail := agent.HideSecrets(strings.TrimSpace(stderr.String()), session.Secrets())
		return "", fmt.Errorf("%s was pushed, but gh pr %s failed (%w): %.2000s", gh.head, command, err, detail)
	}
	return strings.TrimSpace(string(out)), nil
}
