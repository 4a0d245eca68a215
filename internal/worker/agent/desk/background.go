package desk

import (
	"time"

	"github.com/andon/andon/internal/worker/pattern"
)

// How long a turn waits for a command in the background.
const (
	BackgroundJobTimeout   = 30 * time.Minute
	backgroundOtherTimeout = 20 * time.Second
)

var (
	serverCommand = pattern.Lazy(`(?i)(^|[\s:])(dev|serve|start|preview|storybook|(--)?watch\w*|nodemon|[ug]\w*icorn|runserver)($|[\s;&|:])|` +
		`(^|[\s.])server(\.\w+)?($|[\s;&|])|\btail -\w*f|\b(go|flask) run\b`)
	jobCommand = pattern.Lazy(`(?i)\b(\w*tests?|jest|rspec|tox|build|compile|make|tsc|\w*lint|\w*checks?|install|ci|mvn|gradlew?|migrate|bench)\b`)
)

// BackgroundCommandTimeout returns how long a turn waits for a command that runs in
// the background. No agent says whether one will ever end, so its words decide: a
// server is not waited for, a build or a test for long, and any other briefly.
func BackgroundCommandTimeout(command string) time.Duration {
	switch {
	case serverCommand().MatchString(command):
		return 0
	case jobCommand().MatchString(command):
		return BackgroundJobTimeout
	}
	return backgroundOtherTimeout
}
