package worker

import (
	"context"

	"github.com/andon/andon/api"
)

// followRepo updates a session's record if its repository has moved, and tells the core.
func (w *Worker) followRepo(s *session) error {
	rec, _ := s.current()
	if rec.Checkout == nil {
		return nil
	}
	now := rec.Checkout.Relocated()
	if now == *rec.Checkout {
		return nil
	}
	err := s.update(func(r *record) {
		if r.Checkout == rec.Checkout {
			r.Checkout = &now
		}
	})
	if err != nil {
		return err
	}
	w.running.Go(func() { w.reportRepo(w.life, s.id, now.RepoName()) })
	return w.joinBeads(s, &now)
}

func (w *Worker) reportRepo(ctx context.Context, sessionID, repo string) {
	report := api.Report{RunRef: api.RunRef{SessionID: sessionID}, Events: []api.Payload{api.RepoMoved{Repo: repo}}}
	logFailure(ctx, "report that a repository has moved", w.report(ctx, report), "session", sessionID)
}
