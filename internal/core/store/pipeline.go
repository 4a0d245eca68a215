package store

import (
	"cmp"
	"slices"
)

// Queued writes are sent once their number or their size exceeds these limits.
const (
	maxQueued      = 2000
	maxQueuedBytes = 4 << 20
)

// driverConn is one connection to a database.
type driverConn interface {
	// send runs statements in order, in one round trip. It stops at the first that fails and returns its index, or
	// -1 if that is unknown.
	send([]statement) (failed int, err error)
	// script runs SQL that has no arguments and may take a long time.
	script(sql string) error
	// broken reports whether the connection has ended.
	broken() bool
	close() error
}

type statement struct {
	sql      string
	args     []any
	row      func(scanner) (bool, error) // called for each row; nil to ignore the rows
	writes   bool
	owner    *update // the update that made it; nil for the transaction's own statements
	executed bool    // it has run, so later statements may depend on what it wrote
}

// pipeline runs one transaction at a time on a connection. To save round trips, it queues writes until the next
// read or the commit.
//
// Many updates share a transaction. To undo one of them, the pipeline rolls back and resends the writes of the
// others. That is rare, and cheaper than a savepoint for every update.
type pipeline struct {
	driverConn   driverConn
	dialect      *dialect
	translations map[translationKey]translation

	current   *update     // the update that is running now
	writes    []statement // every write of the transaction, starting with BEGIN
	sent      int         // how many of the writes have been sent
	queued    int         // the size in bytes of the writes that have not been sent
	open      bool        // the database may be in a transaction
	streaming bool        // sent writes are not kept, so the transaction can't be restarted
	failure   error       // the error that has failed the whole transaction
}

func newPipeline(l driverConn, d *dialect) *pipeline {
	return &pipeline{driverConn: l, dialect: d, translations: map[translationKey]translation{}}
}

func (p *pipeline) begin(opening ...statement) { p.writes = append(p.writes, opening...) }

// commit commits the transaction. After an error the transaction may still have been committed, because only the
// reply may have been lost.
func (p *pipeline) commit() error {
	p.current = nil
	err := p.sendNow(statement{sql: "COMMIT"})
	p.open = p.open && err != nil
	p.end()
	return err
}

// end rolls back whatever was not committed, and resets the pipeline for the next transaction.
func (p *pipeline) end() {
	p.rollBack()
	*p = pipeline{driverConn: p.driverConn, dialect: p.dialect, translations: p.translations}
}

func (p *pipeline) rollBack() {
	if p.open {
		_, _ = p.driverConn.send([]statement{{sql: "ROLLBACK"}}) // This fails if the database has already rolled back.
	}
	p.open = false
	p.sent = 0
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
	return p.err()
}

// sendNow sends the queued writes and then s, in one round trip.
func (p *pipeline) sendNow(s statement) error {
	err := p.flush(s)
	if err == nil && s.writes {
		s.row = nil
		s.executed = true
		p.writes = append(p.writes, s)
		p.sent++
	}
	return err
}

// flush sends the queued writes, followed by any extra statements. If a statement of one update fails, flush
// refuses that update and sends the writes of the others again.
func (p *pipeline) flush(then ...statement) error {
	for p.err() == nil {
		batch := slices.Concat(p.writes[p.sent:], then)
		if len(batch) == 0 {
			break
		}
		p.open = true
		failed, err := p.driverConn.send(batch)
		switch {
		case err == nil:
			for ; p.sent < len(p.writes); p.sent++ {
				p.writes[p.sent].executed = true
			}
			p.queued = 0
			if p.streaming {
				p.writes = nil
				p.sent = 0
			}
			return nil
		case failed < 0 || batch[failed].owner == nil || batch[failed].executed || p.driverConn.broken():
			p.failure = err
		default:
			p.restart(err)
			p.refuse(batch[failed].owner, err)
		}
	}
	return p.err()
}

// err returns the error that stops the current update from continuing, or nil.
func (p *pipeline) err() error {
	if p.current == nil {
		return p.failure
	}
	return cmp.Or(p.failure, p.current.refusal)
}

// refuse marks an update as failed, and undoes everything that it wrote.
func (p *pipeline) refuse(u *update, cause error) {
	u.refusal = cmp.Or(u.refusal, cause)
	owns := func(s statement) bool { return s.owner == u }
	if p.streaming || slices.ContainsFunc(p.writes[:p.sent], owns) {
		p.restart(cause)
	}
	p.writes = slices.DeleteFunc(p.writes, owns)
}

// restart rolls back, so that the next flush resends every write. If the writes were not kept, the transaction
// fails.
func (p *pipeline) restart(cause error) {
	p.rollBack()
	if p.streaming {
		p.failure = cmp.Or(p.failure, cause)
	}
}

// startStreaming sends the queued writes, and stops keeping writes once they are sent. A large transaction then needs
// little memory, but if any update in it fails, the whole transaction fails.
func (p *pipeline) startStreaming() error {
	p.streaming = true
	return p.flush()
}

// script runs statements that change the schema.
func (p *pipeline) script(sql string) error {
	if err := p.startStreaming(); err != nil {
		return err
	}
	p.failure = p.driverConn.script(p.dialect.schema.Replace(sql))
	return p.failure
}
