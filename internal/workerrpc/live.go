package workerrpc

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
)

// This file derives both ends of each live call from its field in Live. The core's end is
// a stub that sends a request, and the worker's end is a handler that answers one.

// Check returns an error that names every call that has no handler.
func (l *Live) Check() error {
	var missing []string
	for field, function := range reflect.ValueOf(l).Elem().Fields() {
		if function.IsNil() {
			missing = append(missing, field.Name)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("these calls of workerrpc.Live have no handler: %s", strings.Join(missing, ", "))
	}
	return nil
}

// liveHandlers returns the handlers with which a remote worker answers the core.
func liveHandlers(live *Live) handlers {
	table := handlers{}
	for field, function := range reflect.ValueOf(live).Elem().Fields() {
		if function.IsNil() {
			continue
		}
		handle := newHandler(function.Interface())
		if field.Tag.Get("rpc") == "nocancel" {
			handle = withoutCancel(handle)
		}
		table[field.Name] = handle
	}
	return table
}

func withoutCancel(handle handler) handler {
	return func(ctx context.Context, req request[json.RawMessage], send sender) (any, error) {
		return handle(context.WithoutCancel(ctx), req, send)
	}
}

// liveStubs returns a Live whose calls go to the worker at the other end of a connection.
func liveStubs(p *peer) *Live {
	live := &Live{}
	for field, function := range reflect.ValueOf(live).Elem().Fields() {
		function.Set(newStub(p, field.Name, field.Type))
	}
	return live
}
