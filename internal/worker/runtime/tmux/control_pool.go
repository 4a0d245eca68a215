package tmux

import "sync"

// controlPool shares one control client between a session's stream and its commands, so that
// a keystroke starts no process while someone is watching. A client is closed when its last user releases it.
type controlPool struct {
	mu      sync.Mutex
	clients map[string]*pooledClient // by session id
}

type pooledClient struct {
	*controlClient
	users int
}

// acquire returns a session's client. If there is none, it attaches one to the server that find returns.
func (p *controlPool) acquire(id string, find func(id string) (server, error)) (_ *controlClient, release func(), err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	shared := p.clients[id]
	// Wait until a closing client has exited, because tmux 3.3 crashes if one client disconnects while another connects.
	for shared != nil && (shared.users == 0 || shared.isClosed()) {
		p.mu.Unlock()
		<-shared.exited
		p.mu.Lock()
		if p.clients[id] == shared {
			delete(p.clients, id)
		}
		shared = p.clients[id]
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
		if p.clients == nil {
			p.clients = map[string]*pooledClient{}
		}
		p.clients[id] = shared
	}
	shared.users++
	return shared.controlClient, sync.OnceFunc(func() { p.release(shared) }), nil
}

func (p *controlPool) release(shared *pooledClient) {
	p.mu.Lock()
	defer p.mu.Unlock()
	shared.users--
	if shared.users == 0 {
		shared.close()
	}
}

// drop closes a session's client, even if it is in use.
func (p *controlPool) drop(id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if shared := p.clients[id]; shared != nil {
		shared.close()
		delete(p.clients, id)
	}
}

// withControl calls use with a session's control client.
func (r *Runtime) withControl(id string, use func(*controlClient) error) error {
	c, release, err := r.controls.acquire(id, r.reachableServer)
	if err != nil {
		return err
	}
	defer release()
	return use(c)
}
