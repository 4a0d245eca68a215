package store

import (
	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

var timelineTables = []projection{}

// projectTimeline takes in any event. s is its session as the event leaves it.
func (tx *Tx) projectTimeline(session.Session, api.Event) error { return nil }
