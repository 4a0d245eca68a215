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

func (c chat) trial(message string) trial {
	return func() (time.Duration, error) {
		time.Sleep(10 * keyPause)
		start := time.Now()
		err := c(message)
		return time.Since(start), err
	}
}

func measureTurn(ctx context.Context, ws *workspace, o options) ([]row, error) {
	pi, err := setUpPi(ctx, ws)
	if err != nil {
		return nil, err
	}
	throughAndon, err := andonChat(ctx, ws, o)
	if err != nil {
		return nil, err
	}
	direct, err := directChat(ctx, ws, pi)
	if err != nil {
		return nil, err
	}
	// The short turns go first, because a long history slows Pi and would hide what Andon adds.
	ourWords, theirWords, err := interleave(o.turns, throughAndon.trial(askForWord), direct.trial(askForWord))
	if err != nil {
		return nil, err
	}
	ours, theirs, err := interleave(o.turns, throughAndon.trial(askForWork), direct.trial(askForWork))
	if err != nil {
		return nil, err
	}
	return []row{
		compareTimes("A working turn of Pi, p50", 50, ours, theirs).atMost(1.1),
		compareTimes("  a turn of one word", 50, ourWords, theirWords).row,
	}, nil
}

func andonChat(ctx context.Context, ws *workspace, o options) (chat, error) {
	a, err := startAndon(ctx, ws, o)
	if err != nil {
		return nil, err
	}
	ids, err := startPiSessions(ctx, ws, a, 1, askForWord)
	if err != nil {
		return nil, err
	}
	snapshot, err := a.Snapshot(ctx, ids[0])
	if err != nil {
		return nil, err
	}
	readDeltas(ctx, ws, a, ids[0], func(api.Delta) {})
	next, stop := iter.Pull2(a.Subscribe(ctx, api.EventQuery{SessionID: ids[0], Cursor: snapshot.Cursor}))
	ws.onClose(func() error {
		stop()
		return nil
	})
	return func(message string) error {
		_, err := a.Send(ctx, ids[0], api.NewMessage{Text: message})
		for err == nil && ctx.Err() == nil {
			var event api.Event
			event, err, _ = next()
			switch e := event.Payload.(type) {
			case api.ToolFinished:
				err = outcomeError(e.Outcome, e.Output)
			case api.TurnFinished:
				return outcomeError(e.Outcome, e.Error)
			}
		}
		return errors.Join(err, ctx.Err())
	}, nil
}

func outcomeError(outcome api.Outcome, why string) error {
	if outcome == api.OutcomeCompleted {
		return nil
	}
	return fmt.Errorf("%s: %s", outcome, why)
}

func directChat(ctx context.Context, ws *workspace, pi string) (_ chat, err error) {
	cmd := ws.command(pi, "--mode", "rpc", "--session-dir", ws.path("direct-history"))
	cmd.Dir, err = ws.repo("direct")
	if err != nil {
		return nil, err
	}
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { stdin.Close() }) // Pi exits when its input closes.
	ws.onClose(func() error {
		stdin.Close()
		return cmd.Wait()
	})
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
