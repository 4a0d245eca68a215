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
)

// problemOf is the edge: an unexpected error is logged here, once.
func problemOf(err error) *api.Problem {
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
	problem := problemOf(err)
	if problem.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if problem.Code == errBusy.Code {
		w.Header().Set("Retry-After", "1")
	}
	w.Header().Set("Content-Type", problem.ContentType(""))
	w.WriteHeader(problem.Status)
	_ = json.NewEncoder(w).Encode(problem) // The client may have gone.
}

// requestProblem words what huma finds wrong with a request. It leaves the
// values out, because a body can hold secrets.
func requestProblem(status int, message string, errs ...error) huma.StatusError {
	if status == http.StatusRequestEntityTooLarge {
		return errBodyTooLarge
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
