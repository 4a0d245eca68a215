package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/andon/andon/api"
)

// workspace is a temporary folder that serves as the home folder of one measure. Closing it stops everything that
// was started in it.
type workspace struct {
	root     string
	env      []string // extra environment variables for the commands that are started later
	cleanups []func() error
}

func newWorkspace(parent string) (*workspace, error) {
	root, err := os.MkdirTemp(parent, "andon-bench")
	if err != nil {
		return nil, err
	}
	w := &workspace{}
	w.onClose(func() error { return os.RemoveAll(root) })
	w.root, err = filepath.Abs(root)
	return w, err
}

func (w *workspace) path(name string) string { return filepath.Join(w.root, name) }

func (w *workspace) onClose(cleanup func() error) { w.cleanups = append(w.cleanups, cleanup) }

func (w *workspace) close() (err error) {
	for _, cleanup := range slices.Backward(w.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}

// command returns a command that has none of the user's settings. It gets its own process group, so that after
// Ctrl-C the core is still running and can stop its sessions.
func (w *workspace) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = w.root
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.root, "SHELL=" + shell,
		"TERM=xterm-256color", "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1",
	}
	cmd.Env = append(cmd.Env, w.env...)
	return cmd
}

// shell starts quickly, so its own time hides little of what each side adds.
const shell = "/bin/sh"

func (w *workspace) run(program string, args ...string) error {
	if output, err := w.command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, bytes.TrimSpace(output))
	}
	return nil
}

// start runs a server until the workspace closes. It returns the server's pid once ready succeeds.
func (w *workspace) start(ctx context.Context, ready func() error, program string, args ...string) (int, error) {
	cmd := w.command(program, args...)
	exited := make(chan struct{})
	var output bytes.Buffer
	cmd.Stderr = &output
	cmd.WaitDelay = time.Second
	if err := cmd.Start(); err != nil {
		return 0, api.Failure(codeCannotStart, "%w", err).WithHint("make bench builds or installs what is needed")
	}
	go func() {
		_ = cmd.Wait() // An early exit is reported below, whatever its status.
		close(exited)
	}()
	w.onClose(func() error {
		_ = cmd.Process.Signal(syscall.SIGTERM) // It may have exited already.
		<-exited
		return nil
	})
	for {
		err := ready()
		if err == nil {
			return cmd.Process.Pid, nil
		}
		select {
		case <-exited:
			return 0, fmt.Errorf("%s exited: %s", program, bytes.TrimSpace(output.Bytes()))
		case <-ctx.Done():
			return 0, fmt.Errorf("%s never came up: %w", program, err)
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// repo makes a repository with one commit of 100 small files.
func (w *workspace) repo(name string) (string, error) {
	return w.repoOf(name, 100, func(i int) string { return fmt.Sprintf("file%d.txt", i) })
}

func (w *workspace) repoOf(name string, files int, nameOf func(int) string) (string, error) {
	dir := w.path(name)
	err := w.run("git", "init", "--initial-branch=main", dir)
	for i := range files {
		text := strings.Repeat(fmt.Sprintf("a line of file %d\n", i), 50)
		file := filepath.Join(dir, nameOf(i))
		if err == nil {
			err = errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600))
		}
	}
	if err != nil {
		return "", err
	}
	return dir, errors.Join(
		w.run("git", "-C", dir, "add", "."),
		w.run("git", "-C", dir, "config", "gc.auto", "0"), // In a large repository, gc would run during the samples.
		w.run("git", "-C", dir, "-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "commit", "-qm", "Start"))
}

// tmux returns the arguments that run a tmux command on a peer's private server.
func (w *workspace) tmux(server string, command ...string) []string {
	return append([]string{"-u", "-f", os.DevNull, "-S", w.path(server + ".tmux")}, command...)
}

// newSession returns the tmux command that creates a terminal of the same size as Andon's.
func newSession(more ...string) []string {
	return append([]string{"new-session", "-x", strconv.Itoa(api.DefaultCols), "-y", strconv.Itoa(api.DefaultRows)}, more...)
}
