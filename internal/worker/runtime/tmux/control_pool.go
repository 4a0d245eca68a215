package tmux

import "sync"

// controlPool shares one control client among a session's stream and its commands,
// so a key costs no fork while someone watches. A client ends with its last user.
type controlPool struct {
	mu      sync.Mutex
	clients map[string]*pooledClient // by session
}

type pooledClient struct {
	*controlClient
	users int
}

func (cs *controlPool) acquire(id string, find func(id string) (server, error)) (_ *controlClient, release func(), err error) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	shared := cs.clients[id]
	// tmux 3.3 crashes if one client goes while another connects.
	for shared != nil && (shared.users == 0 || shared.isClosed()) {
		cs.mu.Unlock()
		<-shared.exited
		cs.mu.Lock()
		if cs.clients[id] == shared {
			delete(cs.clients, id)
		}
		shared = cs.clients[id]
	}
	if shared == nil {
		s, err := find(id)
		if err != nil {
			return nil, nil, err
		}
		shared = &pooledClient{}
		shared.controlClient, err = attach(s)
		if err != nil {
			return nil, nil, err
		}
		if cs.clients == nil {
			cs.clients = map[string]*pooledClient{}
		}
		cs.clients[id] = shared
	}
	shared.users++
	return shared.controlClient, sync.OnceFunc(func() { cs.release(shared) }), nil
}

func (cs *controlPool) release(shared *pooledClient) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	shared.users--
	if shared.users == 0 {
		shared.close()
	}
}

// drop closes a session's client, whoever uses it.
func (cs *controlPool) drop(id string) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if shared := cs.clients[id]; shared != nil {
		shared.close()
		delete(cs.clients, id)
	}
}

func (r *Runtime) withControl(id string, use func(*controlClient) error) error {
	c, release, err := r.controls.acquire(id, r.reachableServer)
	if err != nil {
		return err
	}
	defer release()
	return use(c)
}
