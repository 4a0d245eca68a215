package client

import (
	"errors"
	"strings"
	"sync/atomic"

	"github.com/andon/andon/api"
)

// cores are those that share a store, of which one leads.
type cores struct {
	urls []string
	at   atomic.Int64 // the one to ask first
}

func coresAt(list string) *cores {
	c := &cores{}
	for url := range strings.SplitSeq(list, ",") {
		c.urls = append(c.urls, strings.TrimRight(strings.TrimSpace(url), "/"))
	}
	return c
}

func (c *cores) current() string { return c.urls[c.at.Load()] }

// passOver moves on from a core that has failed, unless another call has already.
func (c *cores) passOver(url string) {
	if at := c.at.Load(); c.urls[at] == url {
		c.at.CompareAndSwap(at, (at+1)%int64(len(c.urls)))
	}
}

// turnedAway reports whether a request is for the next core. One that is shutting down
// may have acted on it first, and then the next knows it by its nonce.
func (r request) turnedAway(err error) bool {
	return errors.Is(err, ErrNoCore) || api.HasCode(err, api.CodeStandby) || api.HasCode(err, api.CodeShuttingDown) && !r.stays
}
