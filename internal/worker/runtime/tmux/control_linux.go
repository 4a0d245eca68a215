package tmux

import (
	"os/exec"
	"syscall"
)

// controlCommand returns the command for a control client that ends if the worker dies. A client whose output nobody
// reads would freeze the pane. The signal is SIGTERM so that the client can finish connecting, because a client that is
// killed while it connects crashes tmux 3.3.
func controlCommand(arguments []string) *exec.Cmd {
	cmd := exec.Command("tmux", arguments...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	return cmd
}
