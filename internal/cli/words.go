package cli

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/andon/andon/api"
)

// statusText says what a session is doing, or how it ended. A guess ends in a question mark.
func statusText(s api.Session) string {
	switch {
	case s.Status == api.Ended:
		return endText(s.EndReason, s.ExitCode)
	case s.Status == api.Idle && s.IsOverBudget():
		return "over budget"
	case s.StatusGuessed:
		return string(s.Status) + "?"
	}
	return string(s.Status)
}

func endText(reason api.EndReason, code *int) string {
	if reason == api.Exited && code != nil {
		return fmt.Sprintf("exited %d", *code)
	}
	return string(reason)
}

func changesText(c api.Changes) string {
	if c.Files == 0 {
		return "-"
	}
	return fmt.Sprintf("%s +%d -%d", english.Plural(c.Files, "file", ""), c.Additions, c.Deletions)
}

func ageText(age time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case age < time.Minute:
		return fmt.Sprintf("%ds", max(age, 0)/time.Second)
	case age < time.Hour:
		return fmt.Sprintf("%dm", age/time.Minute)
	case age < 2*day:
		return fmt.Sprintf("%dh", age/time.Hour)
	}
	return fmt.Sprintf("%dd", age/day)
}

func timeText(t time.Time) string { return t.Local().Format(time.DateTime) }

func renameText(oldPath, path string) string {
	if oldPath == "" {
		return path
	}
	return oldPath + " -> " + path
}

// argvText shows where each argument ends.
func argvText(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = arg
		if arg == "" || strings.ContainsAny(arg, ` "'`) {
			words[i] = strconv.Quote(arg)
		}
	}
	return strings.Join(words, " ")
}

func homeAsTilde(path string) string {
	if rest, ok := strings.CutPrefix(path, os.Getenv("HOME")+"/"); ok && os.Getenv("HOME") != "" {
		return "~/" + rest
	}
	return path
}
