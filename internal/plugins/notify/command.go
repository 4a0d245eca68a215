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

// gracePeriod is how long a running command may continue once the core shuts down.
const gracePeriod = time.Second

// runCommand runs the user's shell command. It passes the notice only on
// stdin, so that the shell never interprets text that an agent wrote.
func runCommand(ctx context.Context, command string, notice Notice, timeout time.Duration) error {
	input, err := json.Marshal(notice)
	if err != nil {
		return err
	}
	commandCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	stopWatching := context.AfterFunc(ctx, func() { time.AfterFunc(gracePeriod, cancel) })
	defer stopWatching()

	cmd := exec.CommandContext(commandCtx, "/bin/sh", "-c", command)
	// The core's working folder may be a repository. If the command ran there, the repository could supply the
	// program that a command such as "./notify" runs.
	cmd.Dir = cmp.Or(os.Getenv("HOME"), "/")
	cmd.Stdin = bytes.NewReader(append(input, '\n'))
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = gracePeriod // in case the command leaves a child that holds stdin open without reading it
	err = cmd.Run()
	if err != nil && errors.Is(commandCtx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("it was ended after %v", timeout)
	}
	return err
}
