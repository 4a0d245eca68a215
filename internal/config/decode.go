package config

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decode reads a file's contents into c. Its errors start with the file name and line number.
func decode(file string, data []byte, c *Config, runtimes []RuntimeSchema) error {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return Errorf("%s: %w", file, err).WithHint("save it as UTF-8")
	}
	// Normalize line endings, because a carriage return in a multi-line setup command would reach the shell.
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	lines := bytes.Split(text, []byte("\n"))
	// UTF-16 without a byte order mark can be valid UTF-8, but is full of zero bytes.
	if at := slices.IndexFunc(lines, func(line []byte) bool { return !utf8.Valid(line) || slices.Contains(line, 0) }); at >= 0 {
		return Errorf("%s:%d: this is not UTF-8", file, at+1).WithHint("save the file as UTF-8")
	}

	target := newDecodeTarget(c, runtimes)
	if err := checkKeys(text, target.value.Type()); err != nil {
		return withPrefix(file+":", err)
	}
	err = toml.Unmarshal(text, target.value.Addr().Interface())
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := bad.Position()
		return withPrefix(fmt.Sprintf("%s:%d: ", file, line), syntaxError(bad, lines[line-1], column))
	}
	if err != nil {
		return Errorf("%s: %w", file, err).WithHint("fix the TOML")
	}
	target.copyTo(c)
	return nil
}

// syntaxError describes a TOML error. It does not quote the line, which may hold an API key.
func syntaxError(bad error, line []byte, column int) error {
	// For a character outside ASCII, the decoder would name only the first byte.
	if r, size := utf8.DecodeRune(line[min(column-1, len(line)):]); size > 1 {
		return Errorf("%#U can't stand here", r).
			WithHint("type it again as a plain space, quote or letter; a web page or a word processor may have changed it")
	}
	return Errorf("%s", strings.TrimPrefix(bad.Error(), "toml: ")).WithHint("fix the TOML at column %d", column)
}

// runtimesField is the name of the field of Config that holds the runtimes' tables.
const runtimesField = "Runtimes"

// decodeTarget is a struct that is built at run time. It has the fields of Config, except that Runtimes is a
// struct with one field for each runtime. The key check and the TOML decoder therefore treat a runtime's table
// like any other, although this package does not know its type.
type decodeTarget struct{ value reflect.Value }

// newDecodeTarget returns a target that starts with the values in defaults.
func newDecodeTarget(defaults *Config, runtimes []RuntimeSchema) decodeTarget {
	var tables []reflect.StructField
	for _, runtime := range runtimes {
		tables = append(tables, reflect.StructField{
			Name: runtime.StoredName,
			Type: reflect.TypeOf(runtime.New()).Elem(),
			Tag:  reflect.StructTag(fmt.Sprintf("toml:%q", runtime.Name)),
		})
	}
	fields := reflect.VisibleFields(reflect.TypeFor[Config]())
	for i := range fields {
		if fields[i].Name == runtimesField {
			fields[i].Type = reflect.StructOf(tables)
		}
	}
	value := reflect.New(reflect.StructOf(fields)).Elem()
	copyGeneralFields(value, reflect.ValueOf(defaults).Elem())
	return decodeTarget{value}
}

func (t decodeTarget) copyTo(c *Config) {
	copyGeneralFields(reflect.ValueOf(c).Elem(), t.value)
	c.Runtimes = Runtimes{}
	for field, table := range t.value.FieldByName(runtimesField).Fields() {
		c.Runtimes[field.Name], _ = reflect.TypeAssert[RuntimeSettings](table.Addr())
	}
}

// copyGeneralFields copies every field except Runtimes between a Config and a decodeTarget.
func copyGeneralFields(to, from reflect.Value) {
	for field, value := range from.Fields() {
		if field.Name != runtimesField {
			to.Field(field.Index[0]).Set(value)
		}
	}
}
