package server

import (
	"bytes"
	"encoding/json"
	"io"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func FuzzValuesAreCountedAsTheDecoderFindsThem(f *testing.F) {
	for _, seed := range []string{`{}`, `7`, `{"a,[": ["\\", "\",{", [], {"b": null}], "a": 1}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		if !json.Valid(body) {
			return
		}
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.UseNumber()
		want := valuesIn(decoder)
		for _, split := range []io.Reader{bytes.NewReader(body), iotest.OneByteReader(bytes.NewReader(body))} {
			counted := &countedJSON{ReadCloser: io.NopCloser(split)}
			if passed, err := io.ReadAll(counted); err == nil {
				require.Equal(t, body, passed)
				require.Equal(t, want, counted.values)
			}
		}
	})
}

// valuesIn reads one value of sound JSON.
func valuesIn(decoder *json.Decoder) (nested int) {
	token, _ := decoder.Token()
	if _, opens := token.(json.Delim); !opens {
		return 0
	}
	items := 0
	for ; decoder.More(); items++ {
		if token == json.Delim('{') {
			_, _ = decoder.Token()
		}
		nested += valuesIn(decoder)
	}
	_, _ = decoder.Token()
	return nested + max(items, 1)
}
