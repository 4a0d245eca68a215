package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAWorkersTokenLeavesLoopbackInTheClearOnlyOnRequest(t *testing.T) {
	for url, safe := range map[string]bool{
		"https://andon.example.com": true, "http://localhost:7420": true, "http://[::1]:7420": true,
		"http://andon.example.com": false, "http://192.0.2.1:7420": false,
	} {
		_, err := coreURLs([]string{url}, false)
		assert.Equal(t, safe, err == nil, url)
		_, err = coreURLs([]string{url}, true)
		assert.NoError(t, err, url)
	}
}
