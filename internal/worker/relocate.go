package worker

import (
	"github.com/andon/andon/api"
)

// followRepo updates a session's record if its repository has moved, and tells the core.
func (w *Worker) followRepo(s *session) error {
	rec, _ := s.current()
	if rec.Checkout == nil {
		return nil
	}
	now := rec.Checkout.Relocated()
	// An earlier process may have saved the move and not reported it, so each one reports it once.
	if now.FormerRepo != "" && s.reportedRepo.Swap(now.Repo) != now.Repo {
		w.running.Go(func() { w.reportRepo(s.id, now.RepoName()) })
	}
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
	return w.joinBeads(s, &now)
}

func (w *Worker) reportRepo(sessionID, repo string) {
	w.attaching.Wait() // A call can arrive before the worker knows its own id.
	if w.life == nil {
		return // It could not register.
	}
	report := api.Report{RunRef: api.RunRef{SessionID: sessionID}, Events: []api.Payload{api.RepoMoved{Repo: repo}}}
	logFailure(w.life, "report that a repository has moved", w.report(w.life, report), "session", sessionID)
}
