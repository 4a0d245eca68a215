// Package secretfile recognizes files that probably hold secrets, by their name
// or their content. It only knows formats that are rarely anything else.
package secretfile

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/andon/andon/internal/lib/lazyregexp"
)

// MaxSize is the size of the largest file whose content is worth checking.
const MaxSize = 256 << 10

var (
	secretNames = []string{
		"id_rsa", "id_dsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk",
		".netrc", "_netrc", ".pgpass", ".git-credentials", ".htpasswd", ".pypirc", ".dev.vars", "master.key",
	}
	secretExtensions = []string{".p12", ".pfx", ".jks", ".keystore", ".ppk", ".tfstate"}
	secretPaths      = []string{"/.aws/credentials", "/.kube/config", "/.docker/config.json"}

	// templateWords mark a dotenv file that is meant to be committed, such as .env.example.
	templateWords = []string{"example", "examples", "sample", "template", "tmpl", "tpl", "dist", "default", "defaults", "schema"}
	// codeExtensions mark source code or documentation about the environment, such as .env.d.ts.
	codeExtensions = []string{".js", ".cjs", ".mjs", ".ts", ".md"}
)

// Each pattern starts with a literal, which lets the search skip through a file quickly.
var secretContents = []func() *regexp.Regexp{
	// The key's body must follow, so that code which only mentions the header does not match.
	lazyregexp.New(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]|[A-Za-z-]+: [^\n]*\n)*[A-Za-z0-9+/]{16}`),
	lazyregexp.New(`\A-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`),
	lazyregexp.New(`AGE-SECRET-KEY-1[A-Z0-9]{58}`),
	lazyregexp.New(`aws_secret_access_key\s*=\s*[A-Za-z0-9+/]{40}`),
	lazyregexp.New(`AWS_SECRET_ACCESS_KEY\s*[=:]\s*["']?[A-Za-z0-9+/]{40}`),
	lazyregexp.New(`:_authToken=[A-Za-z0-9_-]{20}`),
	lazyregexp.New(`gh[pousr]_[A-Za-z0-9]{36}`),
	lazyregexp.New(`github_pat_[A-Za-z0-9_]{60}`),
	lazyregexp.New(`glpat-[A-Za-z0-9_-]{20}`),
	lazyregexp.New(`sk-(?:ant|proj)-[A-Za-z0-9_-]{40}`),
	lazyregexp.New(`sk_live_[A-Za-z0-9]{24}`),
	lazyregexp.New(`xox[abp]-[0-9]{8,}-[A-Za-z0-9-]{20}`),
}

// Likely reports whether a file probably holds a secret. The name has forward
// slashes. The content may be nil if the file is larger than MaxSize.
func Likely(name string, content []byte) bool {
	if bytes.HasPrefix(content, []byte("\x00GITCRYPT\x00")) {
		return false // It was encrypted in order to be committed.
	}
	return hasSecretName(name) ||
		slices.ContainsFunc(secretContents, func(secret func() *regexp.Regexp) bool { return secret().Match(content) })
}

func hasSecretName(name string) bool {
	name = "/" + strings.ToLower(name)
	base := path.Base(name)
	return isDotenv(base) || slices.Contains(secretNames, base) || slices.Contains(secretExtensions, path.Ext(base)) ||
		slices.ContainsFunc(secretPaths, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

func isDotenv(base string) bool {
	words := strings.FieldsFunc(base, func(c rune) bool { return c == '.' || c == '-' || c == '_' })
	if !strings.HasSuffix(base, ".env") && (!strings.HasPrefix(base, ".env") || words[0] != "env") {
		return false
	}
	return !slices.Contains(codeExtensions, path.Ext(base)) &&
		!slices.ContainsFunc(words, func(word string) bool { return slices.Contains(templateWords, word) })
}
