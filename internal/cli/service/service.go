// Package service installs the core as a user's systemd or launchd service, for `andon service`. It runs in the
// CLI. Start at Find.
package service

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"html"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/andon/andon/api"
)

// The unit files also work unchanged, if andon is on the login shell's PATH.
var (
	//go:embed andon.service
	systemdUnit string
	//go:embed andon.plist
	launchdUnit string
)

// plainScript is the command that both unit files run in a login shell. Install replaces it.
const plainScript = "exec andon serve"

const codeNoServiceManager = "no_service_manager"

// Manager is systemd or launchd.
type Manager struct {
	File string // the path of the unit file
	Logs string // where the user finds the core's log

	unit   string
	escape func(string) string

	probe, stop []string
	start       [][]string
}

// Find returns the user's service manager. It fails if the manager does not answer.
func Find(ctx context.Context) (Manager, error) {
	home, homeErr := os.UserHomeDir()
	config, configErr := os.UserConfigDir()
	m := systemd(config)
	if runtime.GOOS == "darwin" {
		m = launchd(home)
	}
	if err := errors.Join(homeErr, configErr, run(ctx, m.probe)); err != nil {
		return m, api.Failure(codeNoServiceManager, "can't reach your service manager: %w", err)
	}
	return m, nil
}

func systemd(config string) Manager {
	ctl := func(args ...string) []string { return append([]string{"systemctl", "--user"}, args...) }
	return Manager{
		File:   filepath.Join(config, "systemd/user/andon.service"),
		Logs:   "`journalctl --user -u andon`",
		unit:   systemdUnit,
		escape: strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "%", "%%", "$", "$$").Replace,
		probe:  ctl("daemon-reload"),
		start:  [][]string{ctl("daemon-reload"), ctl("enable", "andon"), ctl("restart", "andon")},
		stop:   ctl("disable", "--now", "andon"),
	}
}

func launchd(home string) Manager {
	file := filepath.Join(home, "Library/LaunchAgents/andon.plist")
	domain := fmt.Sprint("gui/", os.Getuid())
	return Manager{
		File:   file,
		Logs:   "~/Library/Logs/andon.log",
		unit:   launchdUnit,
		escape: html.EscapeString,
		probe:  []string{"launchctl", "print", domain},
		start:  [][]string{{"launchctl", "bootstrap", domain, file}},
		stop:   []string{"launchctl", "bootout", domain, file},
	}
}

// Install makes the manager run argv through env(1), now and at each login, with path in front of the login
// shell's PATH. An existing unit that differs is kept, with .old added to its name.
func (m Manager) Install(ctx context.Context, path string, argv []string) error {
	unit := []byte(m.unitFor(path, argv))
	if old, err := os.ReadFile(m.File); err == nil {
		_ = run(ctx, m.stop) // launchd can't reload a loaded unit. An error only means that it was not loaded.
		if !bytes.Equal(old, unit) {
			if err := os.Rename(m.File, m.File+".old"); err != nil {
				return err
			}
		}
	}
	if err := os.MkdirAll(filepath.Dir(m.File), 0o755); err != nil {
		return err
	}
	if err := renameio.WriteFile(m.File, unit, 0o644); err != nil {
		return err
	}
	for _, step := range m.start {
		if err := run(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

// Remove stops the service and deletes its unit. It reports whether there was one.
func (m Manager) Remove(ctx context.Context) (bool, error) {
	stopErr := run(ctx, m.stop) // This fails if no unit is loaded. It also stops the .deb package's unit, whose file is elsewhere.
	err := os.Remove(m.File)
	if errors.Is(err, fs.ErrNotExist) {
		return stopErr == nil, nil
	}
	return true, err
}

func (m Manager) unitFor(path string, argv []string) string {
	return strings.Replace(m.unit, plainScript, m.escape(script(path, argv)), 1)
}

// script returns a shell command that runs argv, because a login shell takes a command and not an argv.
func script(path string, argv []string) string {
	words := []string{"exec", "/usr/bin/env", quote("PATH="+path+":") + `"$PATH"`}
	for _, arg := range argv {
		words = append(words, quote(arg))
	}
	return strings.Join(words, " ")
}

// quote is like shellquote.Word, but also puts backslashes outside the quotes, because fish treats them as escapes
// inside.
func quote(word string) string {
	return "'" + strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`).Replace(word) + "'"
}

func run(ctx context.Context, argv []string) error {
	output, err := exec.CommandContext(ctx, argv[0], argv[1:]...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(argv, " "), err, bytes.TrimSpace(output))
	}
	return nil
}
