package tmux

import (
	"os/exec"
	"syscall"
)

// controlCommand returns the command for a control client whose output is discarded if the worker dies.
// A client whose output nobody reads would freeze the pane, and macOS can't end a child when its parent dies.
func controlCommand(arguments []string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", append([]string{"-c", `tmux "$@" | { /bin/cat; /bin/cat >/dev/null; }`, "sh"}, arguments...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}
