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

// checkKeys rejects unknown keys and values of the wrong type, and converts keys to lower case in place.
// The decoder ignores case too, but it would let [[Repos]] silently replace [[repos]].
// Syntax errors are left to the decoder. root is the type that the file is decoded into.
func checkKeys(text []byte, root reflect.Type) error {
	var w keyWalker
	w.Reset(text)
	table := root
	for w.NextExpression() {
		var err error
		if node := w.Expression(); node.Kind == unstable.KeyValue {
			err = w.keyValue(table, node)
		} else {
			table, err = w.typeAt(root, node.Key())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// keyWalker walks a TOML document and the Go types that it is decoded into, side by side.
type keyWalker struct {
	unstable.Parser
	key *unstable.Node // the key that was followed last
}

func (w *keyWalker) keyValue(table reflect.Type, node *unstable.Node) error {
	want, err := w.typeAt(table, node.Key())
	if err != nil {
		return err
	}
	return w.value(want, node.Value())
}

func (w *keyWalker) value(want reflect.Type, node *unstable.Node) error {
	if kind, name := tomlKind(want); node.Kind != kind && (kind != unstable.Float || node.Kind != unstable.Integer) {
		return w.atLine(Errorf("%s has the wrong kind of value", w.key.Data).WithHint("expected %s", name))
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

// tomlKind returns the kind of TOML value that a Go type takes, and a description of it for messages.
func tomlKind(t reflect.Type) (kind unstable.Kind, name string) {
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

// typeAt returns the type that a dotted key leads to.
func (w *keyWalker) typeAt(t reflect.Type, parts unstable.Iterator) (reflect.Type, error) {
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
			return nil, w.atLine(Errorf("unknown key %q", w.key.Data).WithHint("what comes before it takes a value, and has no keys of its own"))
		}
	}
	return t, nil
}

// field returns the type of the current key in a table, or an error that suggests a correction.
func (w *keyWalker) field(table reflect.Type) (reflect.Type, error) {
	key := string(w.key.Data)
	here := keysOf(table)
	if t, known := here[key]; known {
		return t, nil
	}
	if _, atTop := keysOf(reflect.TypeFor[Config]())[key]; atTop {
		return nil, w.atLine(Errorf("%s is under a table that has no such key", key).
			WithHint("move it to the top of the file, above every [table]"))
	}
	if len(here) == 0 {
		return nil, w.atLine(Errorf("unknown key %q", key).WithHint("remove it"))
	}
	valid := slices.Sorted(maps.Keys(here))
	nearest := slices.MinFunc(valid, func(a, b string) int {
		return levenshtein.ComputeDistance(key, a) - levenshtein.ComputeDistance(key, b)
	})
	return nil, w.atLine(Errorf("unknown key %q", key).WithHint("did you mean %q? The keys here are %s", nearest, strings.Join(valid, ", ")))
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

// atLine prefixes an error with the line number of the current key.
func (w *keyWalker) atLine(err error) error {
	return withPrefix(fmt.Sprintf("%d: ", w.Shape(w.key.Raw).Start.Line), err)
}
