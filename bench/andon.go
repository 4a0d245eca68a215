package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// andon is a running `andon serve` with default settings, and a client for it.
type andon struct {
	*client.Client
	pid int
}

func startAndon(ctx context.Context, ws *workspace, o options) (*andon, error) {
	binary, err := filepath.Abs(o.andon)
	if err != nil {
		return nil, err
	}
	// Read core.json directly, because client.Find would prefer the core in the user's ANDON_URL.
	a := &andon{}
	data := ws.path("data")
	answers := func() error {
		var file api.CoreFile
		text, err := os.ReadFile(filepath.Join(data, api.CoreFileName))
		err = errors.Join(err, json.Unmarshal(text, &file))
		if err != nil {
			return err
		}
		a.Client = client.New(file.URL, file.Token)
		return a.Health(ctx)
	}
	a.pid, err = ws.start(ctx, answers, binary, "serve", "--data", data, "--listen", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	ws.onClose(func() error { return a.stopAll(context.WithoutCancel(ctx)) })
	return a, nil
}

// stopAll stops every session except those named. Sessions would otherwise keep running after the core exits.
func (a *andon) stopAll(ctx context.Context, except ...string) error {
	sessions, err := a.Sessions(ctx)
	var stops errgroup.Group
	stops.SetLimit(8)
	for _, s := range sessions {
		if s.Status == api.Ended || slices.Contains(except, s.ID) {
			continue
		}
		stops.Go(func() error {
			if _, err := a.Stop(ctx, s.ID); !api.HasCode(err, api.CodeSessionEnded) {
				return err
			}
			return nil
		})
	}
	return errors.Join(err, stops.Wait())
}

// viewer reads a terminal over SSE, on its caller's goroutine.
type viewer struct {
	next  func() (api.Frame, error, bool)
	close func()
}

func (a *andon) watch(ctx context.Context, id string) viewer {
	next, stop := iter.Pull2(a.Stream(ctx, id))
	return viewer{next, stop}
}

func (v viewer) read() ([]byte, error) {
	frame, err, open := v.next()
	switch frame := frame.(type) {
	case api.Screen:
		return frame.Data, nil
	case api.Output:
		return frame.Data, nil
	}
	if !open {
		return nil, errors.New("the stream ended")
	}
	return nil, err
}

// await calls read until the output contains text.
func await(text string, read func() ([]byte, error)) error {
	for seen := []byte{}; !bytes.Contains(seen, []byte(text)); {
		more, err := read()
		if err != nil {
			return fmt.Errorf("wait for %q after %q: %w", text, seen, err)
		}
		seen = append(seen, more...)
	}
	return nil
}
