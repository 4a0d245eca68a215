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

// sandbox is a folder that stands in for the user's home, and all that was started in it.
type sandbox struct {
	root     string
	env      []string // more for what is started from now on
	cleanups []func() error
}

func newSandbox(parent string) (*sandbox, error) {
	root, err := os.MkdirTemp(parent, "andon-bench")
	if err != nil {
		return nil, err
	}
	b := &sandbox{}
	b.onClose(func() error { return os.RemoveAll(root) })
	b.root, err = filepath.Abs(root)
	return b, err
}

func (b *sandbox) path(name string) string { return filepath.Join(b.root, name) }

func (b *sandbox) onClose(cleanup func() error) { b.cleanups = append(b.cleanups, cleanup) }

func (b *sandbox) close() (err error) {
	for _, cleanup := range slices.Backward(b.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}

// command has none of the user's settings. Nor does their Ctrl-C reach it, so
// that a core is still there to stop its sessions.
func (b *sandbox) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.SysProcAttr = b.root, &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + b.root, "SHELL=" + shell,
		"TERM=xterm-256color", "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1",
	}
	cmd.Env = append(cmd.Env, b.env...)
	return cmd
}

// shell starts quickly, and so hides little of what either side adds.
const shell = "/bin/sh"

func (b *sandbox) run(program string, args ...string) error {
	if output, err := b.command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, bytes.TrimSpace(output))
	}
	return nil
}

// start runs a server until the sandbox closes, and gives its pid once ready succeeds.
func (b *sandbox) start(ctx context.Context, ready func() error, program string, args ...string) (int, error) {
	cmd, exited := b.command(program, args...), make(chan struct{})
	var output bytes.Buffer
	cmd.Stderr, cmd.WaitDelay = &output, time.Second
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("%w\nmake bench builds or installs what is needed", err)
	}
	go func() {
		_ = cmd.Wait() // Any exit before ours is a failure.
		close(exited)
	}()
	b.onClose(func() error {
		_ = cmd.Process.Signal(syscall.SIGTERM) // It may have gone by now.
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
func (b *sandbox) repo(name string) (string, error) {
	return b.repoOf(name, 100, func(i int) string { return fmt.Sprintf("file%d.txt", i) })
}

func (b *sandbox) repoOf(name string, files int, nameOf func(int) string) (string, error) {
	dir := b.path(name)
	err := b.run("git", "init", "--initial-branch=main", dir)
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
		b.run("git", "-C", dir, "add", "."),
		b.run("git", "-C", dir, "config", "gc.auto", "0"), // In a large repository it would run behind the samples.
		b.run("git", "-C", dir, "-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "commit", "-qm", "Start"))
}

// tmux gives the arguments that run a command on a peer's private server.
func (b *sandbox) tmux(server string, command ...string) []string {
	return append([]string{"-u", "-f", os.DevNull, "-S", b.path(server + ".tmux")}, command...)
}

// newSession is the tmux command for a terminal like one of Andon's.
func newSession(more ...string) []string {
	return append([]string{"new-session", "-x", strconv.Itoa(api.DefaultCols), "-y", strconv.Itoa(api.DefaultRows)}, more...)
}
