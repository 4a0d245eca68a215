package api

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// Problem is an error that is meant for a user: a stable code, the cause and usually a hint.
// Over HTTP it is sent as RFC 9457 problem details.
type Problem struct {
	Status int    `json:"status"`
	Title  string `json:"title"`
	Code   string `json:"code" doc:"A stable code that programs can branch on."`
	Detail string `json:"detail" doc:"The cause, for people."`
	Hint   string `json:"hint,omitempty" doc:"The next step."`

	cause error // what the format wrapped with %w, if anything; it is never sent
}

// ErrNonceReused refuses an idempotency key that was already used for a different request.
var ErrNonceReused = Conflict(CodeNonceReused, "this %s came with another request before", NonceHeader).
	WithHint("make a new one for each change")

// NewProblem returns a problem with any HTTP status. The format is that of fmt.Errorf, so %w wraps an error.
func NewProblem(status int, code, format string, args ...any) *Problem {
	formatted := fmt.Errorf(format, args...)
	problem := &Problem{Status: status, Title: http.StatusText(status), Code: code, Detail: formatted.Error()}
	if strings.Contains(format, "%w") {
		problem.cause = formatted
	}
	return problem
}

// Failure says that the request was valid, but that something it depends on failed.
// Code that does not answer an HTTP request, such as the CLI, uses it in the same way.
func Failure(code, format string, args ...any) *Problem {
	return NewProblem(http.StatusInternalServerError, code, format, args...)
}

// Invalid says that the request itself is wrong.
func Invalid(code, format string, args ...any) *Problem {
	return NewProblem(http.StatusUnprocessableEntity, code, format, args...)
}

// Forbidden says that the caller's token does not allow the request.
func Forbidden(format string, args ...any) *Problem {
	return NewProblem(http.StatusForbidden, CodeForbidden, format, args...)
}

// NotFound says that nothing has the given id.
func NotFound(code, format string, args ...any) *Problem {
	return NewProblem(http.StatusNotFound, code, format, args...)
}

// Conflict says that the request is valid, but that the current state does not allow it.
func Conflict(code, format string, args ...any) *Problem {
	return NewProblem(http.StatusConflict, code, format, args...)
}

// TooLarge says that the request exceeds a limit.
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

// WithHint returns a copy of the problem with a hint, which tells the user what to do next.
func (p *Problem) WithHint(format string, args ...any) *Problem {
	hinted := *p
	hinted.Hint = fmt.Sprintf(format, args...)
	return &hinted
}

// Error returns the cause and, on a second line, the hint.
func (p *Problem) Error() string {
	if p.Hint == "" {
		return p.Detail
	}
	return p.Detail + "\n" + p.Hint
}

// Unwrap lets errors.Is and errors.As find an error that was wrapped with %w.
func (p *Problem) Unwrap() error { return p.cause }

// GetStatus returns the HTTP status.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType returns the media type of a problem in an HTTP response.
func (p *Problem) ContentType(string) string { return "application/problem+json" }

// AsProblem returns the first problem in err's chain. If there is none, it returns an internal error with err's text.
func AsProblem(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	return NewProblem(http.StatusInternalServerError, CodeInternal, "%v", err)
}

// HasCode reports whether err is a problem with this code.
func HasCode(err error, code string) bool {
	p, ok := errors.AsType[*Problem](err)
	return ok && p.Code == code
}
