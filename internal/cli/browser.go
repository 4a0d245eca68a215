package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// openBrowser starts a browser, and leaves it running.
func openBrowser(link string) error {
	err := errors.New("there is no display")
	for _, browser := range browsers() {
		argv := browserArgv(browser, link)
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		err = cmd.Start()
		if err == nil {
			return cmd.Process.Release()
		}
	}
	return fmt.Errorf("can't open a browser: %w", err)
}

// browsers returns the commands to try, in order.
func browsers() []string {
	switch {
	case os.Getenv("BROWSER") != "":
		return filepath.SplitList(os.Getenv("BROWSER"))
	case runtime.GOOS == "darwin":
		return []string{"open"}
	case os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "":
		return []string{"xdg-open"}
	}
	return nil // With no display, xdg-open would use up the one-time link in a text browser.
}

// browserArgv follows the convention of $BROWSER: a program, or a command in which %s is the link.
func browserArgv(browser, link string) []string {
	argv := strings.Fields(browser)
	if _, err := exec.LookPath(browser); err == nil || len(argv) == 0 {
		return []string{browser, link}
	}
	at := slices.IndexFunc(argv, func(arg string) bool { return strings.Contains(arg, "%s") })
	if at < 0 {
		return append(argv, link)
	}
	argv[at] = strings.Replace(argv[at], "%s", link, 1)
	return argv
}
