package store

import (
	"cmp"
	"slices"
)

// How many writes, or bytes of them, may wait to be sent.
const (
	maxQueued      = 2000
	maxQueuedBytes = 4 << 20
)

// link is one connection to a database.
type link interface {
	// send runs statements in order, in one round trip. It stops at the first
	// that fails, and says which that was, or -1 if it can't tell.
	send([]statement) (failed int, err error)
	// script runs statements that take no values, and may take long.
	script(sql string) error
	// broken reports whether the connection has ended.
	broken() bool
	close() error
}

type statement struct {
	sql    string
	args   []any
	row    func(scanner) (bool, error) // nil if nobody wants its rows
	writes bool
	owner  *update // nil for the transaction's own
	worked bool    // someone may have read what it wrote
}

// pipeline runs one transaction at a time on a link, in few round trips: writes
// wait for the next read or the commit.
//
// Many updates share a transaction. To take one back, it starts again with the
// writes of the others, which is rare and spares each of them a savepoint.
type pipeline struct {
	link         link
	dialect      *dialect
	translations map[translationKey]translation

	current   *update     // whose statements these now are
	writes    []statement // from BEGIN on
	sent      int         // how many of them the database has
	queued    int         // the bytes of the rest
	open      bool        // the database may be in a transaction
	forgetful bool        // earlier writes were let go, so it can't start again
	failure   error       // what has doomed the transaction
}

func newPipeline(l link, d *dialect) *pipeline {
	return &pipeline{link: l, dialect: d, translations: map[translationKey]translation{}}
}

func (p *pipeline) begin(opening ...statement) { p.writes = append(p.writes, opening...) }

// commit ends the transaction. A failure may mean only that no answer came.
func (p *pipeline) commit() error {
	p.current = nil
	err := p.ask(statement{sql: "COMMIT"})
	p.open = p.open && err != nil
	p.end()
	return err
}

// end undoes whatever was not committed.
func (p *pipeline) end() {
	p.rollBack()
	*p = pipeline{link: p.link, dialect: p.dialect, translations: p.translations}
}

func (p *pipeline) rollBack() {
	if p.open {
		_, _ = p.link.send([]statement{{sql: "ROLLBACK"}}) // After some errors the database has done so itself.
	}
	p.open, p.sent = false, 0
}

func (p *pipeline) queue(s statement) error {
	p.writes = append(p.writes, s)
	for _, arg := range s.args {
		if text, ok := arg.(string); ok {
			p.queued += len(text)
		}
	}
	if len(p.writes)-p.sent > maxQueued || p.queued > maxQueuedBytes {
		return p.flush()
	}
	return p.doom()
}

// ask sends a statement now, behind the writes that wait.
func (p *pipeline) ask(s statement) error {
	err := p.flush(s)
	if err == nil && s.writes {
		s.row, s.worked = nil, true
		p.writes, p.sent = append(p.writes, s), p.sent+1
	}
	return err
}

func (p *pipeline) flush(then ...statement) error {
	for p.doom() == nil {
		batch := slices.Concat(p.writes[p.sent:], then)
		if len(batch) == 0 {
			break
		}
		p.open = true
		failed, err := p.link.send(batch)
		switch {
		case err == nil:
			for ; p.sent < len(p.writes); p.sent++ {
				p.writes[p.sent].worked = true
			}
			p.queued = 0
			if p.forgetful {
				p.writes, p.sent = nil, 0
			}
			return nil
		case failed < 0 || batch[failed].owner == nil || batch[failed].worked || p.link.broken():
			p.failure = err
		default:
			p.startAgain(err)
			p.refuse(batch[failed].owner, err)
		}
	}
	return p.doom()
}

// doom is why the current update can go no further, if it can't.
func (p *pipeline) doom() error {
	if p.current == nil {
		return p.failure
	}
	return cmp.Or(p.failure, p.current.refusal)
}

// refuse takes back all that an update wrote.
func (p *pipeline) refuse(u *update, why error) {
	u.refusal = cmp.Or(u.refusal, why)
	owns := func(s statement) bool { return s.owner == u }
	if p.forgetful || slices.ContainsFunc(p.writes[:p.sent], owns) {
		p.startAgain(why)
	}
	p.writes = slices.DeleteFunc(p.writes, owns)
}

func (p *pipeline) startAgain(why error) {
	p.rollBack()
	if p.forgetful {
		p.failure = cmp.Or(p.failure, why)
	}
}

// settle sends the writes that wait. From here on none is kept, so that a long
// job needs little memory, and any refusal ends the transaction.
func (p *pipeline) settle() error {
	p.forgetful = true
	return p.flush()
}

// script runs statements that change the schema.
func (p *pipeline) script(sql string) error {
	if err := p.settle(); err != nil {
		return err
	}
	p.failure = p.link.script(p.dialect.schema.Replace(sql))
	return p.failure
}
