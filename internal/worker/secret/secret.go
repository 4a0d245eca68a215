// Package secret finds the values that must be kept out of the log: in variables, and in copied files.
// It runs in the worker. Start reading at InEnvironment and InCopies.
package secret

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/internal/lib/lazyregexp"
)

// MinLength is the length of the shortest value worth hiding. Shorter values, such as 1, appear in all sorts of text.
const MinLength = 6

var (
	secretName  = lazyregexp.New(`(?i)key|token|secret|passw|credential|auth`)
	urlPassword = lazyregexp.New(`://[^\s/:@]*:([^\s/]+)@`)
	// assignment matches a line of a .env file.
	assignment = lazyregexp.New(`(?m)^[ \t\x{feff}]*(?:export[ \t]+)?[\w.-]+[ \t]*[=:][ \t]*` +
		`(?:"((?:[^"\\]|\\[\s\S])*)"|'([^']*)'|` + "`([^`]*)`" + `|(.*))`)
	// setting matches a key and its value in JSON, YAML, TOML or INI.
	setting = lazyregexp.New(`([\w.-]+)["']?[ \t]*[=:][ \t]*(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s"'{\[,]+))`)
	// token matches a line that is one long random word, as in a private key.
	token   = lazyregexp.New(`(?m)^[ \t]*([\w+/=.-]{16,})\r?$`)
	comment = lazyregexp.New(`\s#.*`)
)

// InEnvironment returns the values of the variables whose names look secret, and the passwords in any URLs.
func InEnvironment(env []string) []string {
	found := set{}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		if secretName().MatchString(name) {
			found.add(value)
		}
		found.addPasswords(value)
	}
	return found.list()
}

// set collects secrets.
type set map[string]bool

func (s set) list() []string { return slices.Sorted(maps.Keys(s)) }

// add adds each line of a value separately, because a text is searched for secrets line by line.
func (s set) add(value string) {
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if len(line) >= MinLength {
			s[line] = true
		}
	}
}

// addQuoted adds the text between double quotes, both with and without its escapes resolved.
func (s set) addQuoted(value string) {
	s.add(value)
	if unquoted, err := strconv.Unquote(`"` + value + `"`); err == nil {
		s.add(unquoted)
	}
}

func (s set) addPasswords(text string) {
	for _, match := range urlPassword().FindAllStringSubmatch(text, -1) {
		s.add(match[1])
		if decoded, err := url.PathUnescape(match[1]); err == nil {
			s.add(decoded)
		}
	}
}

// addEnvFile adds every value, since the names in such a file say little about what is secret.
func (s set) addEnvFile(text string) {
	for _, match := range assignment().FindAllStringSubmatch(text, -1) {
		s.addQuoted(match[1])
		s.add(match[2])
		s.add(match[3])
		s.add(match[4])
		s.add(comment().ReplaceAllString(match[4], ""))
	}
	s.addOtherFile(text)
}

// addOtherFile adds only what looks secret, since most of such a file is ordinary words.
func (s set) addOtherFile(text string) {
	for _, match := range setting().FindAllStringSubmatch(text, -1) {
		if secretName().MatchString(match[1]) {
			s.addQuoted(match[2])
			s.add(match[3])
			s.add(match[4])
		}
	}
	for _, match := range token().FindAllStringSubmatch(text, -1) {
		s.add(match[1])
	}
	s.addPasswords(text)
}
