package agent

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/andon/andon/api"
)

// deltaInterval is how often a viewer gets new text. It is short enough to look continuous.
const deltaInterval = 50 * time.Millisecond

// Deltas sends the text that the agent is still writing, and then each addition to that text (a delta),
// until ctx ends. A slow viewer gets fewer and larger deltas, and delays nothing else.
func (c *Controller) Deltas(ctx context.Context, send func(api.Delta) error) error {
	sent := map[string]string{}
	for {
		var deltas []api.Delta
		err := c.await(ctx, func() bool {
			deltas, sent = c.Output.deltasSince(sent)
			return len(deltas) > 0
		})
		for _, delta := range deltas {
			err = cmp.Or(err, send(delta))
		}
		if err != nil {
			return err
		}
		time.Sleep(deltaInterval)
	}
}

// deltasSince compares the drafts with the texts that a viewer has, by draft id.
// It returns the differences, and the texts that the viewer will have after them.
func (o *Output) deltasSince(sent map[string]string) (deltas []api.Delta, current map[string]string) {
	current = make(map[string]string, len(o.drafts))
	for _, d := range o.drafts {
		current[d.id] = d.text.String()
		before := sent[d.id]
		if added, grew := strings.CutPrefix(current[d.id], before); !grew || added != "" {
			deltas = append(deltas, api.Delta{ID: d.id, Kind: d.kind, Text: added, Append: grew && before != ""})
		}
	}
	return deltas, current
}
