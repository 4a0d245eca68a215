package api

import (
	"errors"
	"fmt"
	"net/http"
)

// Problem is an error as RFC 9457 has it, with a stable code for programs.
type Problem struct {
	Status int    `json:"status"`
	Title  string `json:"title"`
	Code   string `json:"code" doc:"Stable: safe to branch on."`
	Detail string `json:"detail" doc:"The cause, for people."`
	Hint   string `json:"hint,omitempty" doc:"The next step."`
}

// Codes that Andon's own clients and workers branch on.
const (
	CodeBeadTaken      = "bead_taken"
	CodeHalfDone       = "half_done"
	CodeNotMerged      = "not_merged"
	CodeNotStarted     = "not_started"
	CodeSessionEnded   = "session_ended"
	CodeStale          = "stale"
	CodeTooLarge       = "too_large"
	CodeUnknownSession = "unknown_session"
	CodeUnsavedWork    = "unsaved_work"
	CodeUnsupported    = "unsupported"
)

// ErrNonceReused refuses a nonce that came with another request before.
var ErrNonceReused = Conflict("nonce_reused", "this %s came with another request before", NonceHeader).
	WithHint("make a new one for each change")

// NewProblem makes a problem with any HTTP status.
func NewProblem(status int, code, format string, args ...any) *Problem {
	return &Problem{Status: status, Title: http.StatusText(status), Code: code, Detail: fmt.Sprintf(format, args...)}
}

// Invalid says that the request itself is wrong.
func Invalid(code, format string, args ...any) *Problem {
	return NewProblem(http.StatusUnprocessableEntity, code, format, args...)
}

// Forbidden says that the caller's token does not reach this far.
func Forbidden(format string, args ...any) *Problem {
	return NewProblem(http.StatusForbidden, "forbidden", format, args...)
}

// NotFound says that an id names nothing.
func NotFound(code, format string, args ...any) *Problem {
	return NewProblem(http.StatusNotFound, code, format, args...)
}

// Conflict says that the request is sound, but the state does not allow it.
func Conflict(code, format string, args ...any) *Problem {
	return NewProblem(http.StatusConflict, code, format, args...)
}

// TooLarge says that the request is past a limit.
func TooLarge(format string, args ...any) *Problem {
	return NewProblem(http.StatusRequestEntityTooLarge, CodeTooLarge, format, args...)
}

// Unsupported says that a session's runtime can't do this.
func Unsupported(format string, args ...any) *Problem {
	return NewProblem(http.StatusNotImplemented, CodeUnsupported, format, args...)
}

// Unavailable says that the same request may work later.
func Unavailable(code, format string, args ...any) *Problem {
	return NewProblem(http.StatusServiceUnavailable, code, format, args...)
}

// WithHint adds the next step.
func (p *Problem) WithHint(format string, args ...any) *Problem {
	hinted := *p
	hinted.Hint = fmt.Sprintf(format, args...)
	return &hinted
}

// Error gives the cause and, on a line of its own, the next step.
func (p *Problem) Error() string {
	if p.Hint == "" {
		return p.Detail
	}
	return p.Detail + "\n" + p.Hint
}

// GetStatus gives the HTTP status.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType gives the media type of a problem on the wire.
func (p *Problem) ContentType(string) string { return "application/problem+json" }

// AsProblem finds the problem in err, or calls err an internal error.
func AsProblem(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	return NewProblem(http.StatusInternalServerError, "internal", "%v", err)
}

// HasCode reports whether err is a problem with this code.
func HasCode(err error, code string) bool {
	p, ok := errors.AsType[*Problem](err)
	return ok && p.Code == code
}
