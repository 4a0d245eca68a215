package holder

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAQuoteIsTheLastLinesAsPlainTextWithoutSecrets(t *testing.T) {
	secrets := []string{"hunter2", "hunter2-extended", "first half\nsecond half"}
	for output, want := range map[string]string{
		"1\n2\n3\n4\r\n\r\n5\n6\n7\n8\n9\r\n": "2\n3\n4\n5\n6\n7\n8\n9",
		"\x1b[31mred\x1b[0m":                  "red",
		"key hunter2-extended":                "key [hidden]",
		"key hun\x1b[1mter2":                  "key [hidden]",
		"first half\r\nsecond half\r\n":       "[hidden]\n[hidden]",
	} {
		assert.Equal(t, want, (&tail{bytes: []byte(output)}).quote(secrets))
	}
}
