package tmux

import (
	"os/exec"
	"syscall"
)

// controlCommand makes a client whose output is drained if we die. Left behind
// with nobody reading, it would freeze the pane, and macOS has no parent-death signal.
func controlCommand(arguments []string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", append([]string{"-c", `tmux "$@" | { /bin/cat; /bin/cat >/dev/null; }`, "sh"}, arguments...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}
