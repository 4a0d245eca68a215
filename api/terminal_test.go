package api

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzOutputIsPlainJSON(f *testing.F) {
	f.Add([]byte("\x1b[1mé\xff"))
	f.Add([]byte(`{"data":"YQ==","later":"YQ=="}`))
	f.Add([]byte(`{"data":"\u0059Q=="}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		output := Output{Data: append([]byte{}, data...)}
		want, err := json.Marshal(output)
		require.NoError(t, err)
		assert.Equal(t, string(want), string(output.AppendJSON(nil)))

		for _, text := range [][]byte{want, data} {
			var reflected Output
			if json.Unmarshal(text, &reflected) == nil {
				frame, err := DecodeFrame("output", text)
				require.NoError(t, err)
				assert.Equal(t, reflected, frame)
			}
		}
	})
}

func FuzzKeystroke(f *testing.F) {
	f.Add("n literal  a b\n")
	f.Add("n keys")
	f.Fuzz(func(t *testing.T, message string) {
		if key, ok := ParseKeystroke(message); ok {
			assert.Equal(t, message, key.String())
			assert.NotEmpty(t, key.Nonce)
			assert.NotContains(t, key.Nonce+string(key.Mode), " ")
		}
	})
}
