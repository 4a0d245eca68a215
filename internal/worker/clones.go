package worker

import "context"

// localRepo gives the folder of a repo that a user named.
func (w *Worker) localRepo(_ context.Context, repo string) (string, error) { return expandHome(repo) }
