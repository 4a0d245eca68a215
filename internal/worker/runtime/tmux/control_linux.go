package tmux

import (
	"os/exec"
	"syscall"
)

// controlCommand makes a client that dies with us. Left behind with nobody
// reading its output, it would freeze the pane. SIGTERM lets it finish
// connecting: cut off halfway, it would crash tmux 3.3.
func controlCommand(arguments []string) *exec.Cmd {
	cmd := exec.Command("tmux", arguments...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	return cmd
}
