package cli

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/render"
)

// searchHit is a search result, with the link that opens that moment in the workspace.
type searchHit struct {
	api.Hit
	Link string `json:"link"`
}

func searchCommand(a *app) *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use:   "search WORD...",
		Short: "Search every session's title, messages and tool calls",
		Long: `Search every session's title, messages and tool calls, newest first. A hit has
all the words, in any order and letter case, and its link opens that moment.`,
		Example: "  andon search flaky checkout test\n  andon search 'migrat*' --limit 100",
		Args:    requiredArgs("give a word to search for"),
		RunE: a.run(func(ctx context.Context, args []string) error {
			return runSearch(ctx, a, strings.Join(args, " "), limit)
		}),
	}
	cmd.Flags().IntVarP(&limit, "limit", "n", api.DefaultHits, "show at most this `number` of hits")
	return cmd
}

func runSearch(ctx context.Context, a *app, text string, limit int) error {
	if limit < 1 || strings.TrimSpace(text) == "" {
		return usageError("a search needs a word, and a --limit of 1 or more")
	}
	hits, more, err := fetchHits(ctx, a, text, limit)
	if err != nil {
		return err
	}
	switch {
	case a.json:
		a.out.PrintJSON(hits)
		return nil
	case len(hits) == 0:
		a.out.Notef("nothing has all of those words\nonly whole words match; end one with * to match its start")
	}
	for _, h := range hits {
		a.out.Printf("%s  %s  %s  %s", h.SessionID, render.Time(h.Time), h.Kind, render.Excerpt(h.Title))
		a.out.Printf("  %s", h.Snippet)
		a.out.Printf("  %s", h.Link)
	}
	if more {
		a.out.Notef("there are older hits\nadd a word, or raise --limit")
	}
	return nil
}

func fetchHits(ctx context.Context, a *app, text string, limit int) (hits []searchHit, more bool, _ error) {
	if err := a.connect(); err != nil {
		return nil, false, err
	}
	core, err := a.core.Core()
	if err != nil {
		return nil, false, err
	}
	hits = []searchHit{}
	page := api.HitPage{More: true}
	for page.More && len(hits) < limit {
		page, err = a.core.Search(ctx, api.SearchQuery{Text: text, Cursor: page.Cursor, Limit: min(limit-len(hits), api.MaxHits)})
		if err != nil {
			return nil, false, err
		}
		for _, h := range page.Hits {
			hits = append(hits, searchHit{h, fmt.Sprintf("%s/sessions?session=%s&at=%d", core.URL, url.QueryEscape(h.SessionID), h.Seq)})
		}
	}
	return hits, page.More, nil
}
