package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/andon/andon/api"
)

// A chat sends a message, and returns when its turn has completed.
type chat func(message string) error

func (c chat) timing(message string) trial {
	return func() (time.Duration, error) {
		time.Sleep(10 * thinkTime)
		start := time.Now()
		err := c(message)
		return time.Since(start), err
	}
}

func measureTurn(ctx context.Context, box *sandbox, o options) ([]row, error) {
	pi, err := setUpPi(ctx, box)
	if err != nil {
		return nil, err
	}
	throughAndon, err := andonChat(ctx, box, o)
	if err != nil {
		return nil, err
	}
	direct, err := directChat(ctx, box, pi)
	if err != nil {
		return nil, err
	}
	// The short ones go first: a long history slows Pi, and would hide what we add.
	ourWords, theirWords, err := interleave(o.turns, throughAndon.timing(askForWord), direct.timing(askForWord))
	if err != nil {
		return nil, err
	}
	ours, theirs, err := interleave(o.turns, throughAndon.timing(askForWork), direct.timing(askForWork))
	if err != nil {
		return nil, err
	}
	return []row{
		compareTimes("A working turn of Pi, p50", 50, ours, theirs).atMost(1.1),
		compareTimes("  a turn of one word", 50, ourWords, theirWords).row,
	}, nil
}

func andonChat(ctx context.Context, box *sandbox, o options) (chat, error) {
	a, err := startAndon(ctx, box, o)
	if err != nil {
		return nil, err
	}
	ids, err := startPiSessions(ctx, box, a, 1, askForWord)
	if err != nil {
		return nil, err
	}
	snapshot, err := a.Snapshot(ctx, ids[0])
	if err != nil {
		return nil, err
	}
	readDeltas(ctx, box, a, ids[0], func(api.Delta) {})
	next, stop := iter.Pull2(a.Subscribe(ctx, api.EventQuery{SessionID: ids[0], Cursor: snapshot.Cursor}))
	box.onClose(func() error { stop(); return nil })
	return func(message string) error {
		_, err := a.Send(ctx, ids[0], api.NewMessage{Text: message})
		for err == nil && ctx.Err() == nil {
			var event api.Event
			event, err, _ = next()
			switch e := event.Payload.(type) {
			case api.ToolFinished:
				err = unlessCompleted(e.Outcome, e.Output)
			case api.TurnFinished:
				return unlessCompleted(e.Outcome, e.Error)
			}
		}
		return errors.Join(err, ctx.Err())
	}, nil
}

func unlessCompleted(outcome api.Outcome, why string) error {
	if outcome == api.OutcomeCompleted {
		return nil
	}
	return fmt.Errorf("%s: %s", outcome, why)
}

func directChat(ctx context.Context, box *sandbox, pi string) (_ chat, err error) {
	cmd := box.command(pi, "--mode", "rpc", "--session-dir", box.path("direct-history"))
	cmd.Dir, err = box.repo("direct")
	if err != nil {
		return nil, err
	}
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { stdin.Close() }) // which ends Pi
	box.onClose(func() error { stdin.Close(); return cmd.Wait() })
	lines := bufio.NewReader(stdout)
	return func(message string) error {
		_, err := fmt.Fprintf(stdin, `{"type":"prompt","message":%q}`+"\n", message)
		for line := []byte{}; err == nil && !bytes.HasPrefix(line, []byte(`{"type":"agent_settled"`)); {
			line, err = lines.ReadBytes('\n')
			for _, failure := range []string{`"success":false`, `"stopReason":"error"`, `"isError":true`} {
				if bytes.Contains(line, []byte(failure)) {
					return fmt.Errorf("pi failed: %.500s", line)
				}
			}
		}
		return err
	}, nil
}
