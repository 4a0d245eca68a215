package worker

import (
	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/session"
)

// followRepo updates a session's record if its repository has moved, and tells the core.
func (w *Worker) followRepo(s *session.Session) error {
	rec, _ := s.Current()
	if rec.Checkout == nil {
		return nil
	}
	now := rec.Checkout.Relocated()
	// An earlier process may have saved the move and not reported it, so each one reports it once.
	if now.FormerRepo != "" && stateOf(s).reportedRepo.Swap(now.Repo) != now.Repo {
		w.running.Go(func() { w.reportRepo(s.ID, now.RepoName()) })
	}
	if now == *rec.Checkout {
		return nil
	}
	err := s.Update(func(r *session.Record) {
		if r.Checkout == rec.Checkout {
			r.Checkout = &now
		}
	})
	if err != nil {
		return err
	}
	return w.joinBeads(s, &now)
}

func (w *Worker) reportRepo(sessionID, repo string) {
	w.attaching.Wait() // A call can arrive before the worker knows its own id.
	if w.life == nil {
		return // It could not register.
	}
	moved := api.Report{RunRef: api.RunRef{SessionID: sessionID}, Events: []api.Payload{api.RepoMoved{Repo: repo}}}
	report.LogFailure(w.life, "report that a repository has moved", w.reporter.Send(w.life, moved), "session", sessionID)
}
