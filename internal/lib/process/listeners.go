package process

import (
	"os"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/net"
)

// Listener is a TCP port on which a process listens.
type Listener struct {
	Port uint32 `json:"port"`
	// Commands has the arguments of each process from the shell's child down to the one that listens.
	Commands [][]string `json:"commands"`
}

// Listeners finds the descendant shell that is running a command line with eval, as
// Claude Code's shells do. It returns the ports on which that shell and its descendants listen.
func Listeners(command string) []Listener {
	children := readTable().children
	wanted := "eval" + withoutQuoting(command)
	var found []Listener
	var visit func(pid int, inShell bool, commands [][]string)
	visit = func(pid int, inShell bool, commands [][]string) {
		argv := argumentsOf(pid)
		switch {
		case strings.Contains(withoutQuoting(strings.Join(argv, "")), wanted):
			inShell = true
		case inShell:
			commands = append(slices.Clone(commands), argv)
		}
		if inShell {
			for _, port := range listeningPorts(pid) {
				found = append(found, Listener{Port: port, Commands: commands})
			}
		}
		for _, child := range children[pid] {
			visit(child, inShell, commands)
		}
	}
	for _, child := range children[os.Getpid()] {
		visit(child, false, nil)
	}
	return found
}

// withoutQuoting removes the quotes, spaces and redirection that an agent may add when it passes a command line to a shell.
func withoutQuoting(command string) string {
	command = strings.Map(func(r rune) rune {
		if strings.ContainsRune("'\"\\ \t\n", r) {
			return -1
		}
		return r
	}, command)
	return strings.ReplaceAll(command, "</dev/null", "")
}

func listeningPorts(pid int) (ports []uint32) {
	connections, _ := net.ConnectionsPid("tcp", int32(pid)) // The process may have exited.
	for _, connection := range connections {
		if connection.Status == "LISTEN" {
			ports = append(ports, connection.Laddr.Port)
		}
	}
	return ports
}
