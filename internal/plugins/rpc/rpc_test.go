package rpc

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/creachadair/jrpc2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The cases come from the examples in the JSON-RPC specification, and from what it says about a null id.
func TestEachKindOfRequestIsAnsweredAsTheSpecificationSays(t *testing.T) {
	m := methods{"one": func(context.Context, *jrpc2.Request) (any, error) { return 1, nil }}
	describe := func(r response) string {
		if r.Error != nil {
			return fmt.Sprintf("%s:%d", r.ID, r.Error.Code)
		}
		return fmt.Sprintf("%s=%s", r.ID, r.Result)
	}
	for request, want := range map[string]string{
		`{V, "method": "one", "id": "a"}`:    `"a"=1`,
		`{V, "method": "one", "id": 0}`:      `0=1`,
		`{V, "method": "one", "id": null}`:   `null=1`,
		`{V, "method": "one"}`:               ``,
		`{V, "method": "other"}`:             ``,
		`{V, "method": "other", "id": 1}`:    `1:-32601`,
		`{V, "method": 1, "params": "bar"}`:  `null:-32600`,
		`[{V, "method": "one", "id": 1}, {V`: `:-32700`,
		`[]`:                                 `:-32600`,
		`[1, null, []]`:                      `[null:-32600 null:-32600 null:-32600]`,
		`[{V, "method": "one"}]`:             ``,
		`[{V, "method": "one"}, {V, "method": "one", "id": null}, {"foo": "boo"}]`: `[null=1 null:-32600]`,
	} {
		var got string
		switch reply := m.answer(t.Context(), []byte(strings.ReplaceAll(request, "V", `"jsonrpc": "2.0"`)), nil).(type) {
		case response:
			got = describe(reply)
		case []response:
			var each []string
			for _, r := range reply {
				each = append(each, describe(r))
			}
			got = fmt.Sprint(each)
		}
		assert.Equal(t, want, got, request)
	}
}

func TestABatchMakesNoMoreCallsOnceItsAnswersAreTooLarge(t *testing.T) {
	calls := 0
	m := methods{"big": func(ctx context.Context, _ *jrpc2.Request) (any, error) {
		calls++
		return strings.Repeat("x", maxBatchAnswer/2), ctx.Err()
	}}
	const call = `{"jsonrpc": "2.0", "method": "big", "id": 1}`

	replies, _ := m.answer(t.Context(), []byte("["+call+","+call+","+call+"]"), nil).([]response)

	require.Len(t, replies, 3)
	assert.Equal(t, 2, calls)
	assert.Contains(t, string(replies[2].Error.Data), "too_large")
}

func FuzzMessagesAreFramedAlikeHoweverTheyAreSplit(f *testing.F) {
	f.Add("a\r\n\r\nü", "content-length:2\nContent-Type: x\n\n{}Content-Length: 3\r\n\r\n1")
	f.Add("", "Content-Length: -1\r\n\r\n")
	f.Add("", "Content-Length: 99999999999\r\n\r\n{}")
	f.Fuzz(func(t *testing.T, text, following string) {
		var stream bytes.Buffer
		require.NoError(t, newConnection(nil, &stream).send(text))
		stream.WriteString(following[:min(len(following), maxHeader/2)])
		readAll := func(in io.Reader) (got []string) {
			conn := newConnection(in, nil)
			for {
				message, err := conn.receive()
				if err != nil {
					return append(got, err.Error())
				}
				got = append(got, string(message))
			}
		}
		whole := readAll(bytes.NewReader(stream.Bytes()))
		sent, _ := json.Marshal(text)
		require.Equal(t, string(sent), whole[0])
		require.Equal(t, whole, readAll(iotest.OneByteReader(&stream)))
	})
}
