// The made-up project that the pictures show.
import type { NewBead } from "../e2e/harness/beads";

export const files = {
  "config.go": "package shop\n\n// Limits that an operator may change.\nconst (\n\tPageSize = 50\n)\n",
  "internal/orders/list.go": "package orders\n\nfunc List(store Store) ([]Order, error) {\n\treturn store.All()\n}\n",
  "internal/webhook/send.go": `package webhook

import "context"

// Client delivers webhooks to the addresses that a shop has registered.
type Client struct {
	http Doer
}

// Send delivers one webhook.
func (c *Client) Send(ctx context.Context, hook Hook) error {
	if err := hook.Check(); err != nil {
		return err
	}
	return c.post(ctx, hook)
}
`,
};

export const retry = `package webhook

import (
	"context"
	"time"
)

const tries = 5

// retry waits twice as long after each failure.
func retry(ctx context.Context, send func() error) (err error) {
	for try := range tries {
		if err = send(); err == nil {
			return nil
		}
		time.Sleep(time.Second << try)
	}
	return err
}
`;

export const beads: NewBead[] = [
  {
    id: "shop-4f2",
    title: "Retry failed webhooks",
    priority: 1,
    description: "Back off, and give up after five tries.",
  },
  { id: "shop-9a1", title: "Log dropped webhooks", priority: 1, labels: ["api"] },
  { id: "shop-c07", title: "Round prices half to even", priority: 2, labels: ["billing"] },
  { id: "shop-71d", title: "Export orders as CSV", priority: 2, labels: ["api", "export"] },
  { id: "shop-b3e", title: "Sign webhooks", priority: 2, blockedBy: ["shop-4f2"] },
];
