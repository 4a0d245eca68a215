package fleet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"reflect"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/randomid"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
	"github.com/andon/andon/internal/workerrpc"
)

// A remote worker's id is the start of its name, a dash and a random suffix.
const (
	idPrefixLength = 24
	idSuffixLength = 5
)

func errUnknownWorker(id string) error {
	return api.Conflict(api.CodeStale, "the core has no record of worker %.60s", id).WithHint("start the worker again")
}

func keyHash(proof api.WorkerProof) string {
	if proof.Key == "" {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(proof.Key)))
}

// findOrAdd returns the worker that a key belongs to, or adds a new one. Only a worker
// in this process supplies its own id. It keeps that id even if its key is new.
func (r *registry) findOrAdd(tenant string, info api.WorkerInfo) (*member, error) {
	hash := keyHash(info.Proof)
	r.mu.Lock()
	defer r.mu.Unlock()
	found := r.members[info.ID]
	for _, m := range r.members {
		if hash != "" && m.KeyHash == hash {
			found = m
		}
	}
	switch {
	case found == nil:
		id := info.ID
		for id == "" || r.members[id] != nil {
			id = newWorkerID(info.Name)
		}
		return r.addLocked(store.Worker{Info: api.WorkerInfo{ID: id}, Tenant: tenant, KeyHash: hash}), nil
	case found.tenant != tenant:
		return nil, api.Forbidden("this data folder belongs to a worker of another tenant").WithHint("give each tenant's worker its own --data")
	}
	return found, nil
}

func newWorkerID(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(char rune) bool {
		return (char < 'a' || char > 'z') && (char < '0' || char > '9')
	})
	prefix := cmp.Or(strings.Join(words, "-"), "worker")
	return fmt.Sprintf("%.*s-%s", idPrefixLength, prefix, randomid.New(idSuffixLength))
}

// publicInfo returns a worker's description of itself, with its real id and without its secret key.
func (m *member) publicInfo(info api.WorkerInfo) api.WorkerInfo {
	info.ID = m.id
	info.Proof = api.WorkerProof{}
	return info
}

// register records a new process of a worker. conn is nil for a worker in this process.
func (f *Fleet) register(ctx context.Context, info api.WorkerInfo, live *workerrpc.Live, conn *connection) (registration api.Registration, err error) {
	m, err := f.registry.findOrAdd(tenantOf(ctx), info)
	if err != nil {
		return registration, err
	}
	if !f.registry.lockMember(m) {
		return registration, api.Unavailable(api.CodeWorkerForgotten, "the worker was forgotten as it registered")
	}
	defer m.changeMu.Unlock()
	// The epoch is raised first. From then on the old process's reports are refused, so the old process
	// can't change the list of runs that the new process gets.
	saved := f.registry.update(m, func(s *status) {
		if info.Proof.Life == "" || info.Proof.Life != s.Life {
			s.Epoch++
		}
		s.Info = m.publicInfo(info)
		s.KeyHash = keyHash(info.Proof)
		s.Life = info.Proof.Life
	}).Worker
	saved.Silent = false
	registration.Worker = api.WorkerRef{ID: m.id, Epoch: saved.Epoch}
	err = f.db.Update(store.WithPriority(ctx, store.Urgent), func(tx *store.Tx) (err error) {
		if err := tx.Tasks().TakeBack(m.id); err != nil {
			return err
		}
		registration.Runs, err = liveRuns(tx.View, m.id)
		if err != nil {
			return err
		}
		return saveWithSessions(tx, saved, session.Session.WorkerBack)
	})
	if err != nil {
		return registration, err
	}
	f.markOnline(m, live, conn)
	f.registry.invalidateLoad(m)
	f.registry.invalidateQueue()
	return registration, nil
}

// liveRuns returns the runs that a worker has launched, and that may still be running.
func liveRuns(v store.View, workerID string) (runs []api.LiveRun, err error) {
	sessions, err := v.Sessions().LiveOnWorker(workerID)
	if err != nil {
		return nil, err
	}
	for _, s := range sessions {
		if !s.Launched {
			continue
		}
		offset, err := v.Events().JournalOffset(s.RunRef())
		if err != nil {
			return nil, err
		}
		runs = append(runs, api.LiveRun{RunRef: s.RunRef(), Journal: offset})
	}
	return runs, nil
}

// heartbeat keeps a worker online, or brings it back. It writes to the store only if
// the worker had timed out. conn is nil for a worker in this process.
func (f *Fleet) heartbeat(ctx context.Context, m *member, epoch int64, info api.WorkerInfo, conn *connection) error {
	if err := f.db.Leads(); err != nil {
		return err
	}
	if !f.registry.lockMember(m) {
		return errUnknownWorker(m.id)
	}
	defer m.changeMu.Unlock()
	before := f.registry.statusOf(m)
	if err := before.checkEpoch(epoch); err != nil {
		return err
	}
	// The heartbeat counts even if the write below fails.
	info = m.publicInfo(info)
	saved := f.registry.update(m, func(s *status) {
		s.Info = info
		s.silentSweeps = 0
	}).Worker
	if before.timedOut {
		saved.Silent = false
		err := f.db.Update(store.WithPriority(ctx, store.Urgent), func(tx *store.Tx) error {
			return saveWithSessions(tx, saved, session.Session.WorkerBack)
		})
		if err != nil {
			return err
		}
	}
	live := before.live
	if conn != nil {
		live = conn.live
	}
	if !reflect.DeepEqual(info, before.Info) || !before.isOnline() || conn != before.connection {
		f.markOnline(m, live, conn)
	}
	return nil
}

// checkEpoch refuses a call from a worker process that has been replaced by a newer process.
func (s *status) checkEpoch(epoch int64) error {
	if epoch != s.Epoch {
		return api.Conflict(api.CodeStale, "a newer process has registered as worker %s", s.Info.ID).
			WithHint("two workers ran from copies of one data folder: end the one that uses the copy, give it an empty --data, start both again, and resume any lost session")
	}
	return nil
}

// markOnline records how to reach a worker, and closes any earlier connection of that worker.
// The caller must hold m.changeMu.
func (f *Fleet) markOnline(m *member, live *workerrpc.Live, conn *connection) {
	f.registry.update(m, func(s *status) {
		if s.connection != nil && s.connection != conn {
			s.connection.close()
		}
		s.live = live
		s.connection = conn
		s.silentSweeps = 0
		s.timedOut = false
		s.Silent = false
		s.disconnected = false
	})
	if conn != nil {
		conn.member.Store(m)
	}
	f.registry.wakePlacer()
}

// markDisconnected records that a worker's connection has closed. The worker is
// not merely slow, so it gets only a sweep or two in which to connect again.
func (f *Fleet) markDisconnected(m *member, conn *connection) {
	m.changeMu.Lock()
	defer m.changeMu.Unlock()
	if f.registry.statusOf(m).connection != conn {
		return // A newer connection has replaced this one.
	}
	f.registry.update(m, func(s *status) {
		s.live = nil
		s.connection = nil
		s.disconnected = true
		s.silentSweeps = max(s.silentSweeps, SweepsPerLease-1)
	})
	f.registry.wakePlacer()
}
