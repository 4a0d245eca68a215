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

func Changes(c api.Changes) string {
	if c.Files == 0 {
		return "-"
	}
	return fmt.Sprintf("%s +%d -%d", english.Plural(c.Files, "file", ""), c.Additions, c.Deletions)
}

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

func Time(t time.Time) string { return t.Local().Format(time.DateTime) }

func Rename(oldPath, path string) string {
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

func Path(path string) string {
	if rest, ok := strings.CutPrefix(path, os.Getenv("HOME")+"/"); ok && os.Getenv("HOME") != "" {
		return "~/" + rest
	}
	return path
}

// Escape spells out the characters that would drive a terminal or reorder a
// line. Titles, file names and output are an agent's to choose.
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

// EscapeLine is harmless for prose and code, where a tab only indents.
func EscapeLine(line string) string {
	return Escape(strings.ReplaceAll(line, "\t", "    "))
}

func Excerpt(text string) string {
	return ansi.Truncate(Escape(text), excerptWidth, "…")
}

func Paths(paths []string) string {
	const shown = 5
	if len(paths) <= shown {
		return strings.Join(paths, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(paths[:shown], ", "), len(paths)-shown)
}

func IDs(ids []string) string { return strings.Join(ids[:min(len(ids), 8)], ", ") }

func labelsText(labels map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, name+"="+labels[name])
	}
	return strings.Join(pairs, " ")
}
