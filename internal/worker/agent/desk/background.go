package desk

import (
	"strings"
	"time"

	"github.com/andon/andon/internal/worker/pattern"
)

// How long a turn waits for a command in the background.
const (
	BackgroundJobTimeout   = 30 * time.Minute
	backgroundOtherTimeout = 20 * time.Second
)

var (
	commandSeparator = pattern.Lazy(`\s*(&&|\|\|?|;|\n)\s*`)
	// trivialCommand matches what only reports on the command before it.
	trivialCommand = pattern.Lazy(`^((cat|echo|exit|grep|head|printf|tee|touch|true|tail -n)\b|tail( -\d+)?$|$)`)
	serverCommand  = pattern.Lazy(`(?i)(^|[\s:])(dev|serve|start|up|preview|storybook|(--)?watch\w*|nodemon|[ug]\w*icorn|runserver|bootRun)($|[\s&:])|` +
		`(^|[\s.])server(\.\w+)?($|[\s&])|\btail -\w*f|(\b(cargo|flask|go|gradlew?|make) |:)run\b`)
	jobCommand = pattern.Lazy(`(?i)\b(\w*tests?|jest|rspec|tox|build|compile|make|tsc|\w*lint|\w*checks?|install|ci|mvn|gradlew?|migrate|bench)($|[\s:._-])`)
)

// BackgroundCommandTimeout returns how long a turn waits for a command line that
// runs in the background. No agent says whether one will ever end, so the words of
// its last step decide: a server is not waited for, a build or a test for long,
// and any other briefly.
func BackgroundCommandTimeout(command string) time.Duration {
	steps := commandSeparator().Split(strings.TrimSpace(command), -1)
	last := len(steps) - 1
	for last > 0 && trivialCommand().MatchString(steps[last]) {
		last--
	}
	isDelay := strings.HasPrefix(steps[last], "sleep ") && last < len(steps)-1
	words := steps[last]
	if words == "done" || words == "fi" { // A loop or a condition has no one last step.
		words = strings.Join(steps, " ")
	}
	switch {
	case serverCommand().MatchString(words):
		return 0
	case jobCommand().MatchString(words), isDelay:
		return BackgroundJobTimeout
	}
	return backgroundOtherTimeout
}
