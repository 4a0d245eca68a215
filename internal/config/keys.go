package config

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/pelletier/go-toml/v2/unstable"
)

// checkKeys refuses unknown keys and values of the wrong shape, and puts keys
// in lower case, in place. The decoder ignores case too, but lets [[Repos]]
// silently replace [[repos]]. Syntax errors are left to the decoder.
func checkKeys(text []byte) error {
	var w keyWalker
	w.Reset(text)
	root := reflect.TypeFor[Config]()
	table := root
	for w.NextExpression() {
		var err error
		if node := w.Expression(); node.Kind == unstable.KeyValue {
			err = w.keyValue(table, node)
		} else {
			table, err = w.follow(root, node.Key())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// keyWalker walks a document and Config's types side by side.
type keyWalker struct {
	unstable.Parser
	key *unstable.Node // the last one followed
}

func (w *keyWalker) keyValue(table reflect.Type, node *unstable.Node) error {
	want, err := w.follow(table, node.Key())
	if err != nil {
		return err
	}
	return w.value(want, node.Value())
}

func (w *keyWalker) value(want reflect.Type, node *unstable.Node) error {
	if kind, name := shape(want); node.Kind != kind && (kind != unstable.Float || node.Kind != unstable.Integer) {
		return w.errorf("%s has the wrong kind of value\nexpected %s", w.key.Data, name)
	}
	for children := node.Children(); children.Next(); {
		var err error
		if node.Kind == unstable.Array {
			err = w.value(want.Elem(), children.Node())
		} else {
			err = w.keyValue(want, children.Node())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func shape(t reflect.Type) (kind unstable.Kind, name string) {
	switch t.Kind() {
	case reflect.String:
		return unstable.String, "text in quotes"
	case reflect.Int:
		return unstable.Integer, "a whole number"
	case reflect.Float64:
		return unstable.Float, "a number"
	case reflect.Bool:
		return unstable.Bool, "true or false"
	case reflect.Slice:
		return unstable.Array, "a list in [brackets]"
	default:
		return unstable.InlineTable, "a table in {braces}"
	}
}

// follow gives the type that a dotted key leads to.
func (w *keyWalker) follow(t reflect.Type, parts unstable.Iterator) (reflect.Type, error) {
	for parts.Next() {
		w.key = parts.Node()
		if t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		isEnv := t == reflect.TypeFor[map[string]string]()
		if raw := w.Raw(w.key.Raw); !isEnv && len(bytes.ToLower(raw)) == len(raw) {
			copy(raw, bytes.ToLower(raw))
		}
		switch t.Kind() {
		case reflect.Map:
			t = t.Elem()
		case reflect.Struct:
			field, err := w.field(t)
			if err != nil {
				return nil, err
			}
			t = field
		default:
			return nil, w.errorf("unknown key %q\nwhat comes before it takes a value, and has no keys of its own", w.key.Data)
		}
	}
	return t, nil
}

func (w *keyWalker) field(table reflect.Type) (reflect.Type, error) {
	key, here := string(w.key.Data), keysOf(table)
	if t, known := here[key]; known {
		return t, nil
	}
	if _, atTop := keysOf(reflect.TypeFor[Config]())[key]; atTop {
		return nil, w.errorf("%s is under a table that has no such key\nmove it to the top of the file, above every [table]", key)
	}
	valid := slices.Sorted(maps.Keys(here))
	nearest := slices.MinFunc(valid, func(a, b string) int {
		return levenshtein.ComputeDistance(key, a) - levenshtein.ComputeDistance(key, b)
	})
	return nil, w.errorf("unknown key %q\ndid you mean %q? The keys here are %s", key, nearest, strings.Join(valid, ", "))
}

func keysOf(table reflect.Type) map[string]reflect.Type {
	keys := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(table) {
		if !field.Anonymous {
			keys[field.Tag.Get("toml")] = field.Type
		}
	}
	return keys
}

func (w *keyWalker) errorf(format string, args ...any) error {
	return fmt.Errorf("%d: %s", w.Shape(w.key.Raw).Start.Line, fmt.Sprintf(format, args...))
}
