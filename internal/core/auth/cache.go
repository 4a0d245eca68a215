package auth

import (
	"context"
	"sync"
)

// tokenCache remembers valid tokens, so that a keystroke needs no read of the store.
// An entry is never out of date, because only the leader revokes tokens, and it always does so through this cache.
type tokenCache struct {
	entries sync.Map // the token's hash -> *cacheEntry
	// revokeMu keeps load from adding a token again while it is being revoked.
	revokeMu sync.RWMutex
}

type cacheEntry struct {
	caller         Caller
	cancelRequests context.CancelFunc
}

func (c *tokenCache) get(hash string) (Caller, bool) {
	entry, ok := c.entries.Load(hash)
	if !ok {
		return Caller{}, false
	}
	return entry.(*cacheEntry).caller, true
}

// load calls read, and caches the caller that it finds.
func (c *tokenCache) load(hash string, read func() (Caller, error)) (Caller, error) {
	c.revokeMu.RLock()
	defer c.revokeMu.RUnlock()
	caller, err := read()
	if err != nil {
		return Caller{}, err
	}
	return c.add(hash, caller), nil
}

// add caches a token unless it is cached already, and returns the cached caller.
func (c *tokenCache) add(hash string, caller Caller) Caller {
	entry := &cacheEntry{caller: caller}
	entry.caller.untilRevoked, entry.cancelRequests = context.WithCancel(context.Background())
	cached, _ := c.entries.LoadOrStore(hash, entry)
	return cached.(*cacheEntry).caller
}

// revoke calls commit, which must revoke the token in the store. It then drops
// the token and its children from the cache, and cancels their open requests.
func (c *tokenCache) revoke(tokenID string, commit func() error) error {
	c.revokeMu.Lock()
	defer c.revokeMu.Unlock()
	if err := commit(); err != nil {
		return err
	}
	for hash, value := range c.entries.Range {
		if entry := value.(*cacheEntry); entry.caller.TokenID == tokenID || entry.caller.browserTokenID == tokenID {
			c.entries.Delete(hash)
			entry.cancelRequests()
		}
	}
	return nil
}
