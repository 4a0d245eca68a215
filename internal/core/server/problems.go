package server

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/server/limits"
)

// toProblem turns any error into an api.Problem, which is the body of an error response. It is the one place that
// logs an unexpected error.
func toProblem(err error) *api.Problem {
	if errors.Is(err, context.Canceled) {
		return api.Unavailable(api.CodeShuttingDown, "the core is shutting down, or has ceased to lead")
	}
	problem := api.AsProblem(err)
	if problem.Status == http.StatusInternalServerError || problem.Status == http.StatusInsufficientStorage {
		slog.Error("request failed", "error", err)
	}
	return problem
}

func writeProblem(w http.ResponseWriter, err error) {
	problem := toProblem(err)
	if problem.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if problem.Code == api.CodeBusy {
		w.Header().Set("Retry-After", "1")
	}
	w.Header().Set("Content-Type", problem.ContentType(""))
	w.WriteHeader(problem.Status)
	_ = json.NewEncoder(w).Encode(problem) // The client may have gone.
}

// validationProblem turns what huma finds wrong with a request into a problem.
// It leaves out the offending values, because a body can hold secrets.
func validationProblem(status int, message string, errs ...error) huma.StatusError {
	if status == http.StatusRequestEntityTooLarge {
		return limits.ErrBodyTooLarge
	}
	var causes []string
	for _, err := range errs {
		if detail, ok := errors.AsType[*huma.ErrorDetail](err); ok {
			causes = append(causes, detail.Location+": "+detail.Message)
		}
	}
	if len(causes) > 0 {
		message = strings.Join(causes, "; ")
	}
	return api.NewProblem(status, api.CodeBadRequest, "%.1000s", message).WithHint("/openapi.json describes each request")
}
