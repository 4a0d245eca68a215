package shellenv

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/andon/andon/internal/lib/lazyregexp"
)

// maxConfigFile is larger than any real env file or mise config.
const maxConfigFile = 1 << 20

var (
	commentLine = lazyregexp.New(`(?m)^[ \t]*#.*$`)
	// assignment finds NAME=word, where the word may have quoted parts.
	assignment = lazyregexp.New(`(?:^|[\s;])(\w+)(?:[ \t]+=[ \t]*|=)((?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;'"\\])*)`)
	// wholeLine finds NAME=text as dotenv libraries read it: spaces need no quotes.
	wholeLine = lazyregexp.New(`(?m)^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(.*?)(?:[ \t]+#.*|[ \t\r]*)$`)
	// wordPart finds what a shell replaces in a word: quoted text, an escaped character or a variable.
	wordPart   = lazyregexp.New(`'[^']*'|"(?:\\.|[^"\\])*"|\\.|\$\w+|\$\{[^}]*\}`)
	quotedPart = lazyregexp.New(`\\["$\\]|\$\w+|\$\{[^}]*\}`)
)

// envFiles lists a folder's .env, .env.* and .envrc.
func envFiles(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // A folder that can't be read has set nothing.
	for _, entry := range entries {
		if name := entry.Name(); name == ".env" || name == ".envrc" || strings.HasPrefix(name, ".env.") {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// setByFiles returns the names of the variables whose values match an env file in dir, or in a folder above it up to top.
// No file is run, so a value that comes from a command is not recognized.
func (e Env) setByFiles(dir, top string) (names []string) {
	for ; ; dir = filepath.Dir(dir) {
		for _, path := range envFiles(dir) {
			names = append(names, e.setBy(readConfig(path), dir)...)
		}
		if relative, inside := below(top, dir); !inside || relative == "." {
			return names
		}
	}
}

// setBy returns the names of the variables whose values match the text of an env file in dir.
func (e Env) setBy(text, dir string) (names []string) {
	text = commentLine().ReplaceAllString(text, "")
	matches := append(assignment().FindAllStringSubmatch(text, -1), wholeLine().FindAllStringSubmatch(text, -1)...)
	for _, match := range matches {
		name, word := match[1], match[2]
		lookup := func(other string) string {
			switch other {
			case name: // KEY=$KEY passes on a value that came from elsewhere.
				return ""
			case "PWD":
				return dir
			}
			return e[other]
		}
		value, found := e[name]
		if found && (value == expand(word, lookup) || value == strings.Trim(word, `"'`)) {
			names = append(names, name)
		}
	}
	return names
}

// expand removes a shell word's quotes, and fills in $NAME, ${NAME} and ${NAME:-default}.
func expand(word string, lookup func(string) string) string {
	var replace func(string) string
	replace = func(part string) string {
		switch part[0] {
		case '\'':
			return part[1 : len(part)-1]
		case '"':
			return quotedPart().ReplaceAllStringFunc(part[1:len(part)-1], replace)
		case '\\':
			return part[1:]
		}
		name, fallback, _ := strings.Cut(strings.Trim(part, "${}"), ":-")
		if value := lookup(name); value != "" {
			return value
		}
		return fallback
	}
	return wordPart().ReplaceAllStringFunc(word, replace)
}

// readConfig returns a file's text, or "" for anything but a small regular file.
// Some password managers make .env a pipe, which would block.
func readConfig(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxConfigFile {
		return ""
	}
	text, _ := os.ReadFile(path) // A file that can't be read has set nothing.
	return string(text)
}
