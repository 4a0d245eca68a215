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
		"while :; do npm start; done", "make run", "mvn spring-boot:run", "docker compose up --build", "cd web && npm run dev 2>&1 | tee log",
	} {
		assert.Zero(t, desk.BackgroundCommandTimeout(server), server)
	}
	for _, job := range []string{
		"go test ./...", "pytest -x >/dev/null", "npm run build", "make", "cargo check", "npm ci", "sh test.sh",
		"echo start && npm test 2>&1 | tail -20; echo done", "sleep 60 && touch ready",
	} {
		assert.Equal(t, desk.BackgroundJobTimeout, desk.BackgroundCommandTimeout(job), job)
	}
	for _, other := range []string{"./convert.sh", "sleep 1000", "npm run build && node build/index.js"} {
		timeout := desk.BackgroundCommandTimeout(other)
		assert.Positive(t, timeout, other)
		assert.Less(t, timeout, desk.BackgroundJobTimeout, other)
	}
}
