package desk_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/internal/worker/agent/desk"
)

func TestATurnWaitsForABackgroundJobAndNotForAServer(t *testing.T) {
	for _, server := range []string{
		"npm run dev", "npm install && npm start", "python3 -m http.server 8000", "node server.js", "npm run test:watch",
		"tsc --watch", "tail -f build.log", "uvicorn app:app", "go run ./cmd/test-api",
	} {
		assert.Zero(t, desk.BackgroundCommandTimeout(server), server)
	}
	for _, job := range []string{"go test ./...", "pytest -x >/dev/null", "npm run build", "make", "cargo check", "npm ci"} {
		assert.Equal(t, desk.BackgroundJobTimeout, desk.BackgroundCommandTimeout(job), job)
	}
	assert.Positive(t, desk.BackgroundCommandTimeout("./convert.sh"))
}
