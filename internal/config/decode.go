package config

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decode reads a file's bytes into c. Its errors start with the file and line.
func decode(file string, data []byte, c *Config) error {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return fmt.Errorf("%s: %w\nsave it as UTF-8", file, err)
	}
	// A carriage return in a multi-line setup would reach the shell.
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	lines := bytes.Split(text, []byte("\n"))
	// UTF-16 without its mark is full of zeros.
	if at := slices.IndexFunc(lines, func(line []byte) bool { return !utf8.Valid(line) || slices.Contains(line, 0) }); at >= 0 {
		return fmt.Errorf("%s:%d: this is not UTF-8\nsave the file as UTF-8", file, at+1)
	}

	if err := checkKeys(text); err != nil {
		return fmt.Errorf("%s:%w", file, err)
	}
	err = toml.Unmarshal(text, c)
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := bad.Position()
		return fmt.Errorf("%s:%d: %s", file, line, syntaxError(bad, lines[line-1], column))
	}
	if err != nil {
		return fmt.Errorf("%s: %w\nfix the TOML", file, err)
	}
	return nil
}

// syntaxError leaves the line itself out, because it may hold a key for an agent's API.
func syntaxError(bad error, line []byte, column int) string {
	// The decoder would name only its first byte.
	if r, size := utf8.DecodeRune(line[min(column-1, len(line)):]); size > 1 {
		return fmt.Sprintf("%#U can't stand here\ntype it again as a plain space, quote or letter; a web page or a word processor may have changed it", r)
	}
	return fmt.Sprintf("%s\nfix the TOML at column %d", strings.TrimPrefix(bad.Error(), "toml: "), column)
}
