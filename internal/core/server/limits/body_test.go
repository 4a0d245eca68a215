package limits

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
		want := countValues(decoder)
		for _, split := range []io.Reader{bytes.NewReader(body), iotest.OneByteReader(bytes.NewReader(body))} {
			counter := &valueCounter{ReadCloser: io.NopCloser(split)}
			if passed, err := io.ReadAll(counter); err == nil {
				require.Equal(t, body, passed)
				require.Equal(t, want, counter.values)
			}
		}
	})
}

// countValues reads one value of valid JSON, and counts the values nested in it.
func countValues(decoder *json.Decoder) (nested int) {
	token, _ := decoder.Token()
	if _, opens := token.(json.Delim); !opens {
		return 0
	}
	items := 0
	for ; decoder.More(); items++ {
		if token == json.Delim('{') {
			_, _ = decoder.Token()
		}
		nested += countValues(decoder)
	}
	_, _ = decoder.Token()
	return nested + max(items, 1)
}
