package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// maxLifetime limits how long a process lives if a failed test leaves it behind.
const maxLifetime = 10 * time.Minute

// ignoreSignals catches the named signals, and writes a line for each that arrives.
func ignoreSignals(names string, record io.Writer) {
	caught := make(chan os.Signal, 16)
	for name := range strings.SplitSeq(names, ",") {
		number := unix.SignalNum("SIG" + strings.TrimPrefix(name, "SIG"))
		if number == 0 {
			check(fmt.Errorf("unknown signal %q", name))
		}
		signal.Notify(caught, number)
	}
	go func() {
		for arrived := range caught {
			number, _ := arrived.(syscall.Signal)
			_, err := fmt.Fprintln(record, unix.SignalName(number))
			check(err)
		}
	}()
}

// runDaemonStage runs one half of a double fork. The parent starts the child and exits, which orphans the child.
func runDaemonStage(stage, pidFile string) {
	signal.Ignore(syscall.SIGHUP)
	if stage == "child" {
		time.Sleep(maxLifetime)
		return
	}
	child := daemonStage("child", pidFile)
	check(child.Start())
	check(os.WriteFile(pidFile, []byte(strconv.Itoa(child.Process.Pid)), 0o600))
}

func daemonStage(stage, pidFile string) *exec.Cmd {
	self, err := os.Executable()
	check(err)
	cmd := exec.Command(self, "-stage", stage, "-daemon", pidFile)
	cmd.Env = []string{}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}
