package worker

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

// proposeTimeLimit keeps a silent remote from holding up the repo's queue.
const proposeTimeLimit = 5 * time.Minute

// propose pushes the work, and gives the address of its pull request: the open one, or a new one.
func (l *landing) propose(ctx context.Context, work string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, proposeTimeLimit)
	defer cancel()
	url, err := l.pushAndOpen(ctx, work)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return "", fmt.Errorf("pushing and opening the pull request did not finish in %v", proposeTimeLimit)
	}
	return url, err
}

func (l *landing) pushAndOpen(ctx context.Context, work string) (string, error) {
	remote, err := l.git.Remote(ctx)
	if err != nil {
		return "", err
	}
	env := l.machine.Environment(map[string]string{"GH_PROMPT_DISABLED": "1", "GH_FORCE_TTY": "", "CLICOLOR_FORCE": "", "PWD": l.git.Repo})
	program, err := environ.FindProgram("gh", "/", env)
	if err != nil {
		return "", api.Invalid(api.CodeGHMissing, "can't open a pull request: gh is not installed, or not on the PATH").
			WithHint("install it from https://cli.github.com, and run `gh auth login`")
	}
	message, err := l.git.Push(ctx, remote, work)
	if err != nil {
		return "", err
	}
	pr := func(stdin, command string, flags ...string) (string, error) {
		args := append([]string{"pr", command, "--head", l.git.Branch, "--base", l.task.Land.Into}, flags...)
		var stderr strings.Builder
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = l.git.Repo, env, strings.NewReader(stdin), &stderr, time.Second
		out, err := cmd.Output()
		if err != nil {
			return "", fmt.Errorf("%s was pushed, but gh pr %s failed (%w): %.2000s", l.git.Branch, command, err, agent.Hide(strings.TrimSpace(stderr.String()), session.Secrets()))
		}
		return strings.TrimSpace(string(out)), nil
	}

	listing, err := pr("", "list", "--state", "open", "--json", "url")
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
	return pr(strings.TrimSpace(body), "create", "--title", title, "--body-file", "-")
}
