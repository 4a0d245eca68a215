package api

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAGitURLCanNeitherRunACommandNorCarryASecret(t *testing.T) {
	for _, repo := range []string{
		"https://example.com/a/shop.git", "http://127.0.0.1:8080/shop", "git://example.com/shop", "ssh://git@example.com:22/shop.git",
		"ssh://[::1]/shop", "git@example.com:team/shop.git", "example.com:/srv/shop", "example.com:~me/shop", "file:///srv/my shop.git",
	} {
		assert.True(t, IsGitURL(repo), repo)
		assert.NoError(t, CheckGitURL(repo), repo)
	}
	for _, repo := range []string{
		"ext::sh -c hunter2", "fd::7", "hunter2://example.com/shop", "-oProxyCommand=hunter2:shop", "ssh://-oProxyCommand=hunter2/shop",
		"example.com:-hunter2", "https://me:hunter2@example.com/shop", "https://hunter2@example.com/shop", "ssh://me:hunter2@example.com/shop",
		"me:hunter2@example.com:shop", "https://example.com/shop?token=hunter2", "https://example.com/shop\nhunter2",
	} {
		assert.True(t, IsGitURL(repo), repo)
		err := CheckGitURL(repo)
		require.Error(t, err, repo)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	for _, path := range []string{"", "shop", "/srv/a:b", "./a:b", "~/shop"} {
		assert.False(t, IsGitURL(path), path)
	}
}

func FuzzAnAcceptedGitURLHasNoSecretAndNoFlag(f *testing.F) {
	for _, seed := range []string{"https://example.com:8/a@b.git", "ssh://git@[::1]:22/shop", "git@example.com:~me/shop", "file:///srv/my shop"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, repo string) {
		if CheckGitURL(repo) != nil {
			return
		}
		require.True(t, IsGitURL(repo))
		require.NotRegexp(t, `^-|^[\w+.-]*::|[\n\x00?]`, repo)
		if parsed, err := url.Parse(repo); err == nil && parsed.Host != "" {
			_, hasPassword := parsed.User.Password()
			require.False(t, hasPassword || parsed.User != nil && parsed.Scheme != "ssh" || strings.HasPrefix(parsed.Host, "-"))
		}
	})
}
