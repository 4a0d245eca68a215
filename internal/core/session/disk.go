package session

import (
	"fmt"
	"slices"

	"github.com/andon/andon/api"
)

// AlertDiskFull opens an alert about a full disk, unless one is open. diskOwner is "the core" or a worker.
func (s Session) AlertDiskFull(diskOwner string) Change {
	if slices.ContainsFunc(s.Waiting, causedBy(api.CauseDiskFull)) {
		return s.Record()
	}
	return s.Record().escalate(api.Request{
		ID:    fmt.Sprintf("%s-disk-%d", s.ID, s.Seq),
		Kind:  api.Alert,
		Cause: api.CauseDiskFull,
		Title: "The disk is full",
		Detail: fmt.Sprintf("The disk that holds the data folder of %s is full, so this session's files and output may not be saved. "+
			"Free some space on it, and this alert goes away. You can still interrupt or stop the session.", diskOwner),
	}, nil)
}

// WithdrawDiskFull undoes AlertDiskFull.
func (s Session) WithdrawDiskFull() Change {
	if !slices.ContainsFunc(s.Waiting, causedBy(api.CauseDiskFull)) {
		return s.Record()
	}
	return s.Record().withdraw(causedBy(api.CauseDiskFull)).advance()
}
