package api

import (
	"regexp"
	"strings"
	"sync"
)

const (
	urlUser = `(\w[\w.+-]*@)?`
	urlHost = `(\w[\w.-]*|\[[0-9A-Fa-f:.]+\])`
	urlPath = `[^\s\pC?#]*`
)

// maxGitURL is the length limit of a git URL, in bytes.
const maxGitURL = 2000

// safeGitURL matches only plain git URLs. It rejects a URL that git would pass to a
// remote helper or read as a flag. It also rejects a URL that could contain a
// secret, such as an HTTP URL with a user name, because that name is often a token.
var safeGitURL = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(safeGitURLPattern) })

const safeGitURLPattern = `^(` +
	`(https?|git)://` + urlHost + `(:\d+)?/` + urlPath + `|` +
	`ssh://` + urlUser + urlHost + `(:\d+)?/` + urlPath + `|` +
	`file:///[^\pC?#]+|` +
	urlUser + urlHost + `:/?[\w~][^\s\pC?#@:]*` +
	`)$`

// IsGitURL reports whether repo is a URL and not a path. Like git, it looks for a colon before any slash.
func IsGitURL(repo string) bool {
	first, _, _ := strings.Cut(repo, "/")
	return strings.Contains(first, ":")
}

// CheckGitURL refuses a URL that could run a command or contain a secret. The error never quotes the URL.
func CheckGitURL(url string) error {
	if len(url) <= maxGitURL && safeGitURL().MatchString(url) {
		return nil
	}
	return Invalid(CodeBadRepo, "the repo is not a plain https, http, ssh, git or file URL").
		WithHint("write it like https://example.com/shop.git or git@example.com:shop.git, with no password or token: " +
			"give those to the worker's git, by a credential helper or an SSH key")
}
