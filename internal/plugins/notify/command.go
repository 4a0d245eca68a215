package notify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// grace is what a running command gets when the core shuts down.
const grace = time.Second

// run gives the notice on stdin alone, so that no agent's text meets the shell.
func run(ctx context.Context, command string, notice Notice, limit time.Duration) error {
	input, err := json.Marshal(notice)
	if err != nil {
		return err
	}
	running, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })()

	cmd := exec.CommandContext(running, "/bin/sh", "-c", command)
	cmd.Dir = cmp.Or(os.Getenv("HOME"), "/") // not the core's folder, where a repository would choose what ./notify is
	cmd.Stdin, cmd.Stderr = bytes.NewReader(append(input, '\n')), os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = grace // for a child that it left, holding stdin unread
	err = cmd.Run()
	if err != nil && errors.Is(running.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("it was ended after %v", limit)
	}
	return err
}
