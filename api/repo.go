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

// soundGitURL leaves out what git would hand to a helper or take for a flag, and
// every place where a URL can hold a secret. Over HTTP, a user name often is one.
var soundGitURL = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(gitURLs) })

const gitURLs = `^(` +
	`(https?|git)://` + urlHost + `(:\d+)?/` + urlPath + `|` +
	`ssh://` + urlUser + urlHost + `(:\d+)?/` + urlPath + `|` +
	`file:///[^\pC?#]+|` +
	urlUser + urlHost + `:/?[\w~][^\s\pC?#@:]*` +
	`)$`

// IsGitURL tells a URL from a path as git does: by a colon before any slash.
func IsGitURL(repo string) bool {
	first, _, _ := strings.Cut(repo, "/")
	return strings.Contains(first, ":")
}

// CheckGitURL refuses a URL that would run a command or carry a secret. It never quotes it.
func CheckGitURL(url string) error {
	if len(url) <= 2000 && soundGitURL().MatchString(url) {
		return nil
	}
	return Invalid(CodeBadRepo, "the repo is not a plain https, http, ssh, git or file URL").
		WithHint("write it like https://example.com/shop.git or git@example.com:shop.git, with no password or token: " +
			"give those to the worker's git, by a credential helper or an SSH key")
}
