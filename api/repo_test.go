package api

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAGitURLCanNeitherRunACommandNorCarryASecret(t *testing.T) {
	for _, url := range []string{
		"https://example.com/a/shop.git", "http://127.0.0.1:8080/shop", "git://example.com/shop", "ssh://git@example.com:22/shop.git",
		"ssh://[::1]/shop", "git@example.com:team/shop.git", "example.com:/srv/shop", "example.com:~me/shop", "file:///srv/my shop.git",
	} {
		assert.True(t, IsGitURL(url), url)
		assert.NoError(t, CheckGitURL(url), url)
	}
	for _, url := range []string{
		"ext::sh -c hunter2", "fd::7", "hunter2://example.com/shop", "-oProxyCommand=hunter2:shop", "ssh://-oProxyCommand=hunter2/shop",
		"example.com:-hunter2", "https://me:hunter2@example.com/shop", "https://hunter2@example.com/shop", "ssh://me:hunter2@example.com/shop",
		"me:hunter2@example.com:shop", "https://example.com/shop?token=hunter2", "https://example.com/shop\nhunter2",
	} {
		assert.True(t, IsGitURL(url), url)
		err := CheckGitURL(url)
		require.Error(t, err, url)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	for _, path := range []string{"", "shop", "/srv/a:b", "./a:b", "~/shop"} {
		assert.False(t, IsGitURL(path), path)
	}
}

func TestAReportKeepsTheTypesOfItsEventsOnTheWire(t *testing.T) {
	sent := Report{ID: "r", RunRef: RunRef{SessionID: "s", Run: 2}, Task: &TaskRef{ID: 1, Epoch: 3}, Done: true, Events: []Payload{
		StatusChanged{Status: Idle}, TurnStarted{},
	}}
	text, err := json.Marshal(sent)
	require.NoError(t, err)
	var got Report
	require.NoError(t, json.Unmarshal(text, &got))
	assert.Equal(t, sent, got)
}
