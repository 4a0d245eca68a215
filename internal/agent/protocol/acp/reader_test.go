package acp

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/internal/agent"
)

func TestNeitherSideWaitsForALineThatCannotBeRead(t *testing.T) {
	const request, response = `{"id":7,"method":"_unreadable"}`, `{"id":7,"error":{"code":-32700,`
	r := reader{&Driver{controller: &agent.Controller{}}}
	for line, want := range map[string]string{
		`{"jsonrpc":"2.0","id":7,"method":"x","params":{"cut`: request,
		`{"method":"x","id":7,"jsonrpc":"2.0","params":{"cut`: request,
		`{"id":7,"params":{"cut`:                              request,
		`{"id":7,"jsonrpc":"2.0","result":{"cut`:              response,
		`{"id":7,"error":"no object"}`:                        response,
		`{"method":"session/update","params":{"id":7,"cut`:    "",
		`{"method":"_vendor/progress","params":{}}`:           "",
		`{"method":"$/cancel_request","params":{}}`:           `{"method":"$/cancel_request"`,
	} {
		passed, _ := r.handleLine(agent.Line{Text: []byte(line)})
		assert.True(t, strings.HasPrefix(string(passed), want) && (want == "") == (passed == nil), "%s becomes %s", line, passed)
	}
}
