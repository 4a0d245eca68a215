package render

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize/english"

	"github.com/andon/andon/api"
)

// Changes returns the number of changed files and lines, such as "2 files +10 -3".
func Changes(c api.Changes) string {
	if c.Files == 0 {
		return "-"
	}
	return fmt.Sprintf("%s +%d -%d", english.Plural(c.Files, "file", ""), c.Additions, c.Deletions)
}

// Age returns a duration in its largest useful unit, such as "5m" or "3d".
func Age(age time.Duration) string {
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

// Time returns a date and time in the local zone.
func Time(t time.Time) string { return t.Local().Format(time.DateTime) }

// Rename returns a file's path, preceded by its old path if it was renamed.
func Rename(oldPath, path string) string {
	if oldPath == "" {
		return path
	}
	return oldPath + " -> " + path
}

// argvText joins arguments, and quotes those whose boundaries would be unclear.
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

// Path returns a path with ~ in place of the home folder.
func Path(path string) string {
	if rest, ok := strings.CutPrefix(path, os.Getenv("HOME")+"/"); ok && os.Getenv("HOME") != "" {
		return "~/" + rest
	}
	return path
}

// Escape replaces the characters that would control a terminal or reorder a line with escape sequences such as
// \x1b. Agents choose titles, file names and output, so none of these can be trusted.
func Escape(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// EscapeLine is like Escape for prose and code, where it turns a tab into spaces.
func EscapeLine(line string) string {
	return Escape(strings.ReplaceAll(line, "\t", "    "))
}

// Excerpt escapes text, and truncates it to fit on about one line.
func Excerpt(text string) string {
	return ansi.Truncate(Escape(text), excerptWidth, "…")
}

// Paths lists the first few paths, and says how many more there are.
func Paths(paths []string) string {
	const shown = 5
	if len(paths) <= shown {
		return strings.Join(paths, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(paths[:shown], ", "), len(paths)-shown)
}

// IDs lists the first few ids.
func IDs(ids []string) string {
	const shown = 8
	return strings.Join(ids[:min(len(ids), shown)], ", ")
}

func labelsText(labels map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, name+"="+labels[name])
	}
	return strings.Join(pairs, " ")
}
