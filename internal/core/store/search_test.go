package store

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

func (f *fixture) hits(query api.SearchQuery) api.HitPage {
	return read(f, func(v View) (api.HitPage, error) { return v.Events().Search(query) })
}

func (f *fixture) search(text string) (seqs []int64) {
	for page := (api.HitPage{More: true}); page.More; {
		page = f.hits(api.SearchQuery{Text: text, Cursor: page.Cursor, Limit: 2})
		for _, hit := range page.Hits {
			seqs = append(seqs, hit.Seq)
		}
	}
	return seqs
}

func TestSearchFindsTitlesMessagesAndToolCalls(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t := f.t
		f.record("a",
			api.SessionCreated{Title: "ÉCOLE checkout"},
			api.MessageCreated{ID: "1", Text: strings.Repeat("so ", 100) + "the checkout\ntest is flaky\x00 修复登录页面" + strings.Repeat(" é", 200)},
			api.ToolStarted{Name: "bash", Title: "go test", Input: `{"command":"cd shop\ncheckout_flow"}`},
			api.ToolFinished{Output: "\x1b[31mFAIL\x1b[0m " + strings.Repeat("x", 5000)},
			api.ThinkingCreated{Text: "checkout"})

		for text, want := range map[string][]int64{
			"checkout": {3, 2, 1}, "ecole": {1}, "école": {1}, "FLAKY checkout": {2}, "checkout_flow": {3}, "fail": {4},
			"登录": {2}, "修": {2}, "录登": nil, "check": nil, "check*": {3, 2, 1}, "command": nil, "ncheckout": nil, strings.Repeat("x", 900): {4},
			`"flaky`: {2}, "flaky:* & !(": {2}, "-flaky ^'\\": {2}, "flaky\x00\xff": {2}, "flaky OR ecole": nil, "NEAR(a b)": nil,
			"*": nil, "": nil, "' OR 1=1 --": nil, tenantWord(api.DefaultTenant): nil, segmentWord(0): nil,
		} {
			assert.Equal(t, want, f.search(text), "%q", text)
		}

		hits := f.hits(api.SearchQuery{Text: "checkout"}).Hits
		assert.Equal(t, api.Hit{SessionID: "a", Title: "ÉCOLE checkout", Seq: 3, Time: f.events(api.EventQuery{}).Events[2].Time,
			Kind: api.HitTool, Snippet: "bash go test cd shop checkout_flow"}, hits[0])
		assert.Equal(t, []api.HitKind{api.HitMessage, api.HitTitle}, []api.HitKind{hits[1].Kind, hits[2].Kind})
		assert.Regexp(t, `^…[so ]+the checkout test is flaky 修复登录页面[ é]+…$`, hits[1].Snippet)

		f.record("a", api.SessionRemoved{})
		assert.Empty(t, f.search("checkout"))
	})
}

func TestSearchPagesBackThroughAWholeLongLog(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t := f.t
		f.record("a", api.SessionCreated{})
		var want []int64
		for _, segment := range []int64{1, 7, 8, 9, 40, 41, 42, 43, 90, 91, 99, 100} {
			require.NoError(t, f.Update(t.Context(), func(tx *Tx) error {
				tx.cache.head = segment*segmentLength - 2 // A gap stands in for events that don't match.
				return recording("a", api.ToolFinished{Output: "needle"}, api.ToolFinished{Output: "needle"})(tx)
			}))
			want = append([]int64{segment * segmentLength, segment*segmentLength - 1}, want...)
		}
		assert.Equal(t, want, f.search("needle"))
		assert.Len(t, f.hits(api.SearchQuery{Text: "needle", Limit: 100}).Hits, len(want))
	})
}

func TestTheLargestMessageIsFoundByItsLastWord(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t := f.t
		var text strings.Builder
		for i := 0; text.Len() < api.MaxText-20; i++ {
			text.WriteString(strconv.FormatInt(int64(i), 36) + " ")
		}
		f.record("a", api.SessionCreated{}, api.MessageCreated{ID: "1", Text: text.String() + "needle"})
		assert.Equal(t, []int64{2}, f.search("needle"))
	})
}
