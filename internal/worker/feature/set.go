package feature

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/workerrpc"
)

// Set is the handlers of all of a worker's features.
type Set struct {
	// All has each feature's handlers, in the order of the features.
	All []Handlers
	// Tasks and Live are merged from all features.
	Tasks Tasks
	Live  workerrpc.Live
}

// NewSet collects the features' handlers. It fails if two features handle the same task or live call.
func NewSet(features []Feature) (*Set, error) {
	set := &Set{Tasks: Tasks{}}
	live := reflect.ValueOf(&set.Live).Elem()
	for _, feature := range features {
		handlers := feature.Handlers()
		set.All = append(set.All, handlers)
		for kind, handler := range handlers.Tasks {
			if set.Tasks[kind] != nil {
				return nil, fmt.Errorf("two features handle the task %q", kind.Name)
			}
			set.Tasks[kind] = handler
		}
		for field, handler := range reflect.ValueOf(handlers.Live).Fields() {
			if handler.IsNil() {
				continue
			}
			merged := live.FieldByIndex(field.Index)
			if !merged.IsNil() {
				return nil, fmt.Errorf("two features handle the live call %s", field.Name)
			}
			merged.Set(handler)
		}
	}
	return set, nil
}

// Check returns an error that names every field of api.Work and of workerrpc.Live that no feature handles.
func (s *Set) Check() error {
	errs := []error{s.Live.Check()}
	for field := range reflect.TypeFor[api.Work]().Fields() {
		var work api.Work
		reflect.ValueOf(&work).Elem().FieldByIndex(field.Index).Set(reflect.New(field.Type.Elem()))
		jsonName, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch kind := work.Kind(); {
		case kind.Name != jsonName:
			errs = append(errs, fmt.Errorf("api.Work.Kind must return a kind named %q for the field %s", jsonName, field.Name))
		case s.Tasks[kind] == nil:
			errs = append(errs, fmt.Errorf("no feature handles the task api.Work.%s", field.Name))
		}
	}
	return errors.Join(errs...)
}
