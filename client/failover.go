package client

import (
	"errors"
	"strings"
	"sync/atomic"

	"github.com/andon/andon/api"
)

// coreList holds the cores that share a store. One of them is the leader.
type coreList struct {
	urls  []string
	index atomic.Int64 // the position in urls of the core to try first
}

func parseCoreList(commaSeparated string) *coreList {
	list := &coreList{}
	for url := range strings.SplitSeq(commaSeparated, ",") {
		list.urls = append(list.urls, strings.TrimRight(strings.TrimSpace(url), "/"))
	}
	return list
}

func (l *coreList) current() string { return l.urls[l.index.Load()] }

// skip moves on from a core that has failed, unless another call has done so already.
func (l *coreList) skip(url string) {
	if index := l.index.Load(); l.urls[index] == url {
		l.index.CompareAndSwap(index, (index+1)%int64(len(l.urls)))
	}
}

// shouldTryNextCore reports whether a request that failed with err may work on another core. A core that
// is shutting down may already have carried out the request; the next core then recognizes the idempotency key.
func shouldTryNextCore(r request, err error) bool {
	if api.HasCode(err, api.CodeShuttingDown) {
		return !r.aboutThisCore
	}
	return errors.Is(err, ErrNoCore) || api.HasCode(err, api.CodeStandby)
}
