package store

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

// storableValues converts arguments to values that both databases accept. PostgreSQL's text can hold neither NUL nor
// invalid UTF-8.
func storableValues(args []any) ([]any, error) {
	values := make([]any, len(args))
	for i, arg := range args {
		value, err := driver.DefaultParameterConverter.ConvertValue(arg)
		if err != nil {
			return nil, err
		}
		if text, ok := value.(string); ok {
			value = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
		}
		values[i] = value
	}
	return values, nil
}

// asJSON is a value that is stored as JSON text. To scan one, wrap a pointer.
type asJSON struct{ value any }

// PostgreSQL can't query JSON that has \u0000 or half of a surrogate pair. So NUL is stored as the escape \uFFFD,
// in capitals, and that spelling is used for nothing else.
var (
	unsafeEscapePrefixes = []string{`\u0000`, `\uFFFD`, `\ufffd`, `\ud`, `\uD`}
	unsafeEscapes        = regexp.MustCompile(`\\\\|\\u0000|\\u(?i:fffd)|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u[dD][89a-fA-F]..`)
	restoreNUL           = strings.NewReplacer(`\\`, `\\`, `\uFFFD`, `\u0000`)
)

// rewriteEscape returns the text to store for one match of unsafeEscapes.
func rewriteEscape(escape string) string {
	isPair := strings.Count(escape, `\u`) == 2
	switch {
	case escape == `\u0000`:
		return `\uFFFD`
	case escape == `\\` || isPair:
		// These are safe. They are matched only so that a part of one is not mistaken for an unsafe escape.
		return escape
	default: // half of a surrogate pair, or \ufffd in any letter case
		return "\uFFFD" // the character itself
	}
}

func (j asJSON) Value() (driver.Value, error) {
	encoded, err := json.Marshal(j.value)
	text := string(encoded)
	for _, prefix := range unsafeEscapePrefixes {
		if strings.Contains(text, prefix) {
			return unsafeEscapes.ReplaceAllStringFunc(text, rewriteEscape), err
		}
	}
	return text, err
}

func (j asJSON) Scan(column any) error {
	switch text := column.(type) {
	case string:
		return json.Unmarshal(storedJSON(text), j.value)
	case []byte:
		return json.Unmarshal(storedJSON(string(text)), j.value)
	}
	return fmt.Errorf("a JSON column holds a %T", column)
}

// storedJSON reverses the escaping of asJSON.Value, and returns the original JSON.
func storedJSON(text string) []byte {
	if strings.Contains(text, `\uFFFD`) {
		text = restoreNUL.Replace(text)
	}
	return []byte(text)
}
