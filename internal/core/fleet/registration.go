package core

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
	"github.com/andon/andon/internal/workerrpc"
)

const (
	workerStemLength   = 24
	workerSuffixLength = 5
)

var idWord = regexp.MustCompile(`[a-z0-9]+`)

func errUnknownWorker(id string) error {
	return api.Conflict(api.CodeStale, "the core has no record of worker %.60s", id).WithHint("start the worker again")
}

func keyHash(proof api.WorkerProof) string {
	if proof.Key == "" {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(proof.Key)))
}

// enrol finds the member that a key belongs to, or makes one. Only a worker in
// this process comes with an id, which is then its own whatever its key.
func (f *fleet) enrol(tenant string, info api.WorkerInfo) (*member, error) {
	hash := keyHash(info.Proof)
	f.mu.Lock()
	defer f.mu.Unlock()
	found := f.members[info.ID]
	for _, m := range f.members {
		if hash != "" && m.KeyHash == hash {
			found = m
		}
	}
	switch {
	case found == nil:
		stem := cmp.Or(strings.Join(idWord.FindAllString(strings.ToLower(info.Name), -1), "-"), "worker")
		for info.ID == "" || f.members[info.ID] != nil {
			info.ID = fmt.Sprintf("%.*s-%s", workerStemLength, stem, newID(workerSuffixLength))
		}
		return f.add(store.Worker{Info: api.WorkerInfo{ID: info.ID}, Tenant: tenant, KeyHash: hash}), nil
	case found.tenant != tenant:
		return nil, api.Forbidden("this data folder belongs to a worker of another tenant").WithHint("give each tenant's worker its own --data")
	}
	return found, nil
}

// described is what others may know of a worker.
func (m *member) described(info api.WorkerInfo) api.WorkerInfo {
	info.ID, info.Proof = m.id, api.WorkerProof{}
	return info
}

// Register starts a new life of a worker in this process.
func (c *Core) Register(ctx context.Context, info api.WorkerInfo, live *workerrpc.Live) (api.Registration, error) {
	return c.register(ctx, info, live, nil)
}

func (c *Core) register(ctx context.Context, info api.WorkerInfo, live *workerrpc.Live, by *Connection) (registration api.Registration, err error) {
	m, err := c.fleet.enrol(tenantOf(ctx), info)
	if err != nil {
		return registration, err
	}
	if !c.fleet.hold(m) {
		return registration, api.Unavailable(api.CodeWorkerForgotten, "the worker was forgotten as it registered")
	}
	defer m.changing.Unlock()
	// The earlier life is fenced first, so that nothing it reports can follow what this one is told.
	saved := c.fleet.change(m, func(s *standing) {
		if info.Proof.Life == "" || info.Proof.Life != s.Life {
			s.Epoch++
		}
		s.Info, s.KeyHash, s.Life = m.described(info), keyHash(info.Proof), info.Proof.Life
	}).Worker
	registration.Worker, saved.Silent = api.WorkerRef{ID: m.id, Epoch: saved.Epoch}, false
	err = c.store.Update(urgently(ctx), func(tx *store.Tx) (err error) {
		if err := tx.TakeBack(m.id); err != nil {
			return err
		}
		registration.Runs, err = liveRuns(tx.View, m.id)
		if err != nil {
			return err
		}
		return saveWithSessions(tx, saved, session.Session.WorkerBack)
	})
	if err == nil {
		c.welcome(m, live, by)
		c.fleet.recount(m)
		c.fleet.requeue()
	}
	return registration, err
}

// Heartbeat keeps a worker in this process online, or brings it back.
func (c *Core) Heartbeat(ctx context.Context, worker api.WorkerRef, info api.WorkerInfo) error {
	m := c.fleet.find(worker.ID)
	if m == nil {
		return errUnknownWorker(worker.ID)
	}
	return c.hear(ctx, m, worker.Epoch, info, nil)
}

// hear writes only for a worker that had been given up on.
func (c *Core) hear(ctx context.Context, m *member, epoch int64, info api.WorkerInfo, by *Connection) error {
	if err := c.store.Leads(); err != nil {
		return err
	}
	if !c.fleet.hold(m) {
		return errUnknownWorker(m.id)
	}
	defer m.changing.Unlock()
	was, info := c.fleet.standingOf(m), m.described(info)
	if err := was.checkEpoch(epoch); err != nil {
		return err
	}
	// It was heard, even if the store can't be written.
	saved := c.fleet.change(m, func(s *standing) { s.Info, s.silentSweeps = info, 0 }).Worker
	changed := !reflect.DeepEqual(info, was.Info)
	saved.Silent = false
	if was.givenUp {
		if err := c.store.Update(urgently(ctx), func(tx *store.Tx) error { return saveWithSessions(tx, saved, session.Session.WorkerBack) }); err != nil {
			return err
		}
	}
	live := was.live
	if by != nil {
		live = by.live
	}
	if changed || !was.online() || by != was.connection {
		c.welcome(m, live, by)
	}
	return nil
}

func (s *standing) checkEpoch(epoch int64) error {
	if epoch != s.Epoch {
		return api.Conflict(api.CodeStale, "a newer process has registered as worker %s", s.Info.ID).
			WithHint("two workers ran from copies of one data folder: end the one that uses the copy, give it an empty --data, start both again, and resume any lost session")
	}
	return nil
}

// welcome puts a worker online, and hangs up any earlier connection. It needs m.changing.
func (c *Core) welcome(m *member, live *workerrpc.Live, by *Connection) {
	c.Link(m.id, live)
	c.fleet.change(m, func(s *standing) {
		if s.connection != nil && s.connection != by {
			s.connection.hangUp()
		}
		s.live, s.connection = live, by
		s.givenUp, s.Silent, s.hungUp, s.silentSweeps = false, false, false, 0
	})
	if by != nil {
		by.member.Store(m)
	}
	c.fleet.nudge()
}

func liveRuns(v store.View, worker string) (runs []api.LiveRun, err error) {
	sessions, err := v.LiveSessions(worker)
	for _, s := range sessions {
		if s.Launched && err == nil {
			run := api.LiveRun{RunRef: s.RunRef()}
			run.Journal, err = v.Journal(run.RunRef)
			runs = append(runs, run)
		}
	}
	return runs, err
}

// saveWithSessions saves a worker, and applies a rule to each of its live sessions.
func saveWithSessions(tx *store.Tx, worker store.Worker, rule func(session.Session) session.Change) error {
	sessions, err := tx.LiveSessions(worker.Info.ID)
	for _, s := range sessions {
		if err == nil {
			_, err = tx.Apply(s, store.CoreActor, rule(s))
		}
	}
	if err != nil {
		return err
	}
	return tx.SaveWorker(worker)
}
