package tmux

import (
	"os/exec"
	"syscall"
)

// controlCommand makes a client that dies with us. Left behind with nobody
// reading its output, it would freeze the pane.
func controlCommand(arguments []string) *exec.Cmd {
	cmd := exec.Command("tmux", arguments...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	return cmd
}
