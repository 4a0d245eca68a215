package background_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/internal/agent/background"
	"github.com/andon/andon/internal/lib/process"
)

// standInProcesses has the same listeners for every command.
type standInProcesses func() []process.Listener

func (s standInProcesses) Listeners(string) []process.Listener { return s() }

func listening(argv ...string) standInProcesses {
	return func() []process.Listener { return []process.Listener{{Port: 3000, Commands: [][]string{argv}}} }
}

// holdsForAnHour reports whether a command still holds its turn after an hour on a fake clock.
func holdsForAnHour(t *testing.T, line string, processes background.Processes) (holds bool) {
	t.Helper()
	synctest.Test(t, func(*testing.T) {
		command := background.NewCommand(line, processes)
		for range 3600 {
			holds = command.KeepsTurnOpen()
			time.Sleep(time.Second)
		}
	})
	return holds
}

func TestATurnDoesNotWaitForAServerOrAWatcher(t *testing.T) {
	for _, line := range []string{
		"npm run dev", "npm install && npm start", "python3 -m http.server 8000", "node server.js", "npm run test:watch",
		"tsc --watch", "npx tsc -w", "tail -f build.log", "uv run --group dev uvicorn app:app", "vite", "npx vite --port 3000",
		"while :; do npm start; done", "docker compose up --build", "cd web && PORT=1 npm run dev 2>&1 | tee log",
		"sleep infinity", "bash -c 'pnpm --filter web dev'", "python manage.py runserver", "npm run dev & tsc -w & wait",
		"docker run --rm -p 80:80 nginx", "cargo watch -x test",
	} {
		assert.False(t, background.NewCommand(line, nil).KeepsTurnOpen(), line)
	}
}

func TestATurnWaitsForABuildOrATestEvenIfItListens(t *testing.T) {
	for _, line := range []string{
		"npm run build:dev", "make -C server test", "uv run --group dev pytest", "cargo build --bin server", "docker build -t dev .",
		"gh run watch", "gh pr checks --watch", "go test ./server", "pytest tests/test_server.py", "npx jest --watchAll=false",
		"go test ./internal/watch", "make", "make -j 4", "npm ci", "sh test.sh", "vite build", "timeout 60 npm run dev",
		"echo start && npm test 2>&1 | tail -20; echo done", "sleep 60 && touch ready", "npm run dev & sleep 2; npm test",
		"docker compose up --exit-code-from tests",
	} {
		assert.True(t, holdsForAnHour(t, line, listening("node")), line)
	}
}

func TestATurnWaitsForAnyOtherCommandUnlessItListens(t *testing.T) {
	for _, line := range []string{
		"node app.js", "./convert.sh", "npm run build && node build/index.js", "go run ./cmd/test-api", "make server",
		"npm run dev:seed", "tail -f log | grep -m1 ready", "while true; do ./poll && break; done", "unclosed 'quote",
	} {
		assert.True(t, holdsForAnHour(t, line, standInProcesses(func() []process.Listener { return nil })), line)
		assert.False(t, holdsForAnHour(t, line, listening("node", "app.js")), line)
	}
}

func TestAPortDoesNotMakeAServerOfAScriptThatOnlyUsesIt(t *testing.T) {
	assert.True(t, holdsForAnHour(t, "./all.sh", listening("/tmp/b001/server.test", "-test.v")), "its tests listen")
	assert.True(t, holdsForAnHour(t, "node app.js & ./crawl.sh", listening("node", "app.js")), "its helper listens")
	var port uint32
	shortLived := func() []process.Listener {
		port++
		return []process.Listener{{Port: port}}
	}
	assert.True(t, holdsForAnHour(t, "./all.sh", standInProcesses(shortLived)), "no port stays open")
}
