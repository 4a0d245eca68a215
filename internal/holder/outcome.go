package holder

import (
	"errors"
	"fmt"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/sandbox/bridge"
)

// outcome is how a run, or one of its programs, ended.
type outcome struct {
	api.SessionEnded
	// output is the output that explains a failure. It is nil if there is none.
	output *tail
}

func endedAs(reason api.EndReason) outcome {
	return outcome{SessionEnded: api.SessionEnded{Reason: reason}}
}

// failed returns the outcome of a run that ended with an error. If a stop caused the error, the run
// counts as stopped and not as failed.
func failed(err error) outcome {
	if errors.Is(err, bridge.ErrStopped) {
		return endedAs(api.Stopped)
	}
	return outcome{SessionEnded: api.SessionEnded{Reason: api.Failed, Error: err.Error()}}
}

// prependError adds a line that says what happened, before any cause that the outcome has already.
func (o *outcome) prependError(format string, args ...any) {
	o.Error = strings.TrimSpace(fmt.Sprintf(format, args...) + "\n" + o.Error)
}
