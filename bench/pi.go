package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
)

// The messages that the scripted model knows.
const (
	askForWork   = "work"
	askForWord   = "word"
	askForStream = "stream"
)

const (
	chunk        = "word "
	workingSteps = 10
)

// script picks a reply by the last message, and by how many tools have run since.
func script(request model.Request) model.Reply {
	step := 0
	for _, message := range request.Messages {
		switch message.Role {
		case model.User:
			step = 0
		case model.ToolResult:
			step++
		}
	}
	switch request.Last(model.User) {
	case askForWord:
		return model.Say(chunk)
	case askForStream:
		return model.Reply{Text: slices.Repeat([]string{chunk}, 100_000), Pace: streamInterval}
	}
	tools := []model.Tool{
		{Name: "read", Input: model.Input{"path": "file1.txt"}},
		{Name: "write", Input: model.Input{"path": "notes.txt", "content": strings.Repeat(fmt.Sprintln("step", step), 50)}},
		{Name: "bash", Input: model.Input{"command": "wc -l notes.txt"}},
	}
	reply := model.Say(slices.Repeat([]string{chunk}, 200)...)
	if step < workingSteps-1 {
		reply.Tools = []model.Tool{tools[step%len(tools)]}
	}
	return reply
}

// installAgent installs an agent, and returns the folder that has its command.
func installAgent(ctx context.Context, name string) (bin string, _ error) {
	install := exec.CommandContext(ctx, "scripts/agents", name)
	install.Stderr = os.Stderr
	output, err := install.Output()
	if err != nil {
		return "", fmt.Errorf("install %s: %w", name, err)
	}
	return strings.TrimSpace(string(output)), nil
}

// setUpPi sets up the workspace with the real Pi and a scripted model. It returns Pi's path.
func setUpPi(ctx context.Context, ws *workspace) (string, error) {
	bin, err := installAgent(ctx, "pi")
	if err != nil {
		return "", err
	}
	scripted := new(model.Model)
	scripted.Otherwise(script)
	server := httptest.NewServer(scripted)
	ws.onClose(server.Config.Close)
	ws.env = append([]string{"PATH=" + bin + ":" + os.Getenv("PATH")}, model.ProxyEnv(server.URL)...)
	return bin + "/pi", model.SetUpPi(ws.root, server.URL)
}

// startPiSessions starts n sessions of Pi, and runs one turn in each.
func startPiSessions(ctx context.Context, ws *workspace, a *andon, n int, message string) ([]string, error) {
	repo, err := ws.repo("agents")
	if err != nil {
		return nil, err
	}
	ids := make([]string, n)
	var starts errgroup.Group
	starts.SetLimit(2)
	for i := range ids {
		starts.Go(func() error {
			s, err := a.CreateSession(ctx, api.NewSession{Repo: repo, Agent: "pi", Prompt: message, Settings: api.Settings{Approvals: api.AutoApprove}})
			if err != nil {
				return err
			}
			ids[i] = s.ID
			snapshot, err := a.Snapshot(ctx, s.ID)
			if err != nil {
				return err
			}
			failure, err := a.AwaitWork(ctx, &snapshot)
			if failure != "" {
				return errors.New(failure)
			}
			return err
		})
	}
	return ids, starts.Wait()
}

// readDeltas follows a session's chat as a viewer would, until the workspace closes.
func readDeltas(ctx context.Context, ws *workspace, a *andon, id string, got func(api.Delta)) {
	ctx, cancel := context.WithCancel(ctx)
	ws.onClose(func() error {
		cancel()
		return nil
	})
	go func() {
		for delta := range a.Deltas(ctx, id) {
			got(delta)
		}
	}()
}
