package land

import (
	"fmt"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// Refusal is the error for work that can't land although git itself has not failed, such as a conflict.
type Refusal struct {
	Reason api.LandFailure
	Cause  string
	Paths  []string
}

func (r *Refusal) Error() string { return r.Cause }

func refuse(reason api.LandFailure, paths []string, format string, args ...any) error {
	refusal := &Refusal{Reason: reason, Cause: fmt.Sprintf(format, args...)}
	if len(paths) > 0 {
		refusal.Paths = reportablePaths(paths)
	}
	return refusal
}

// reportablePaths returns a list of paths that can be sent to the server in an event: limited in length, valid UTF-8,
// and never nil.
func reportablePaths(paths []string) []string {
	names := make([]string, min(len(paths), diff.MaxStatusFiles))
	for i := range names {
		names[i] = strutil.ValidUTF8(paths[i])
	}
	return names
}
