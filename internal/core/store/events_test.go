package store

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

func (f *fixture) readAll(query api.EventQuery) (all []int64) {
	for more := true; more; {
		page := f.events(query)
		require.NotEmpty(f.t, page.Events, "more was promised")
		require.LessOrEqual(f.t, len(page.Events), query.Limit)
		all = append(all, seqs(page)...)
		query.Cursor = page.Cursor
		more = page.More
	}
	assert.Empty(f.t, f.events(query).Events, "the last cursor leads to more")
	return all
}

func TestPagesOfAnySizeGiveEachEventOnceInEitherDirection(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t := f.t
		for range 3 {
			f.record("a", api.InputSent{}, api.TurnCancelled{})
			f.record("b", api.InputSent{})
		}
		for _, c := range []struct {
			query api.EventQuery
			want  []int64
		}{
			{api.EventQuery{}, []int64{1, 2, 3, 4, 5, 6, 7, 8, 9}},
			{api.EventQuery{SessionID: "a"}, []int64{1, 2, 4, 5, 7, 8}},
			{api.EventQuery{Types: []string{"turn"}}, []int64{2, 5, 8}},
		} {
			for c.query.Limit = 1; c.query.Limit <= 10; c.query.Limit++ {
				for _, c.query.Reverse = range []bool{false, true} {
					assert.Equal(t, c.want, f.readAll(c.query), "%+v", c.query)
					slices.Reverse(c.want)
				}
			}
		}
	})
}

func TestAnEventsCursorStillWorksAfterARestart(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t := f.t
		f.record("a", api.InputSent{}, api.InputSent{}, api.InputSent{})
		page := f.events(api.EventQuery{})
		f.reopen()
		f.record("a", api.InputSent{})

		assert.Equal(t, []int64{3, 4}, seqs(f.events(api.EventQuery{Cursor: page.Events[1].Cursor})))
		assert.Equal(t, []int64{1}, seqs(f.events(api.EventQuery{Cursor: page.Events[1].Cursor, Reverse: true})))
		assert.Equal(t, []int64{4}, seqs(f.events(api.EventQuery{Cursor: page.Cursor})))
	})
}

func TestLargeEventsEndAPageEarly(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t := f.t
		for i := range 7 {
			f.record("a", api.MessageCreated{ID: fmt.Sprint(i), Text: strings.Repeat("x", api.MaxText)})
		}
		assert.True(t, f.events(api.EventQuery{}).More)
		assert.Equal(t, []int64{1, 2, 3, 4, 5, 6, 7}, f.readAll(api.EventQuery{Limit: api.MaxPage}))
	})
}

func TestACursorThatIsNotThisLogsIsRefused(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t := f.t
		other := newFixture(t)
		f.record("a", api.InputSent{})
		for cursor, code := range map[string]string{
			"1": "bad_cursor", "nonsense": "bad_cursor", f.logID: "bad_cursor", f.logID + ".-1": "bad_cursor", f.logID + ".1.x": "bad_cursor",
			read(other, View.Cursor): "cursor_gone",
			f.logID + ".2":           "cursor_gone", // as after a restore from a backup
		} {
			_, err := Read(t.Context(), f.Store, func(v View) (api.EventPage, error) { return v.Events().Page(api.EventQuery{Cursor: cursor}) })
			assert.True(t, api.HasCode(err, code), "%q gave %v", cursor, err)
		}
	})
}

func TestSearchFindsWhatAPersonWouldRead(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t := f.t
		f.record("a",
			api.SessionCreated{Title: "ÉCOLE", Command: []string{"grep", "needle"}},
			api.MessageCreated{ID: "1", Text: "say \"<b>\"\nat 100%"},
			api.MessageSettled{ID: "1", State: api.MessageFailed})

		for text, want := range map[string][]int64{
			"école": {1}, "NEEDLE": {1}, `"<b>"`: {2}, "%": {2}, "failed": {3}, "message.": {2, 3},
			"title": nil, "u003c": nil, `\n`: nil, "_": nil, "' OR 1=1 --": nil,
		} {
			assert.Equal(t, want, seqs(f.events(api.EventQuery{Text: text})), text)
		}
		for types, want := range map[string][]int64{
			"message": {2, 3}, "message.settled": {3}, "session,message.created": {1, 2}, "mess": nil, "created": nil,
		} {
			assert.Equal(t, want, seqs(f.events(api.EventQuery{Types: strings.Split(types, ",")})), types)
		}
	})
}

func TestAListThatChangesWhileItIsPagedMissesNothing(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t := f.t
		for _, id := range []string{"a", "b", "c"} {
			f.record(id, api.SessionCreated{})
		}
		first := f.sessions("", 2)
		f.record("a", api.SessionRemoved{})
		f.record("d", api.SessionCreated{})
		second := f.sessions(first.Cursor, 2)

		assert.Equal(t, []string{"a", "b"}, ids(first))
		assert.True(t, first.More)
		assert.Equal(t, []string{"c", "d"}, ids(second))
		assert.False(t, second.More)
		assert.Equal(t, []int64{4, 5}, seqs(f.events(api.EventQuery{Cursor: second.Cursor})))
	})
}

func TestAReadByTypeFindsTheSameOnALongLog(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t := f.t
		filler := slices.Repeat([]api.Payload{api.InputSent{}}, shortSpan/2)
		var want []int64
		for i, tenant := range []string{"red", "blue", "red"} {
			f.as(tenant).record(tenant, append([]api.Payload{api.TurnCancelled{}, api.TurnStarted{}}, filler...)...)
			first := int64(i*(len(filler)+2) + 1)
			want = append(want, first, first+1)
		}
		query := api.EventQuery{Types: []string{"turn"}}
		for query.Limit = 1; query.Limit <= 7; query.Limit += 2 {
			assert.Equal(t, want, f.readAll(query))
			assert.Equal(t, want[2:4], f.as("blue").readAll(query))
		}
		slices.Reverse(want)
		assert.Equal(t, want, f.readAll(api.EventQuery{Types: query.Types, Limit: 4, Reverse: true}))
	})
}

func TestLargeSessionsEndAPageEarly(t *testing.T) {
	onBoth(t, func(f *fixture) {
		for _, id := range []string{"a", "b", "c"} {
			f.record(id, api.SessionCreated{Note: strings.Repeat("x", maxPageBytes/2)})
		}
		first := f.sessions("", 0)
		assert.Equal(f.t, []string{"a", "b"}, ids(first))
		assert.True(f.t, first.More)
		assert.Equal(f.t, []string{"c"}, ids(f.sessions(first.Cursor, 0)))
	})
}
