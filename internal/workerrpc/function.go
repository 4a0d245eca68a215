package workerrpc

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/andon/andon/api"
)

// This file converts between Go function calls and messages. All reflection on parameters
// and results is here. The comment on Live lists the signatures that are supported.

// handler answers one request. The value and error that it returns make the last reply.
type handler func(ctx context.Context, req request[json.RawMessage], send sender) (any, error)

// handlers maps method names to their handlers.
type handlers map[string]handler

// sender sends a reply that is not the last one.
type sender func(value any) error

// signature is what the protocol needs to know about a function's type.
type signature struct {
	args     []reflect.Type // the parameters that are sent as JSON
	callback reflect.Type   // the last parameter if it is a func(T) error, or else nil
	result   reflect.Type   // the result before the error, or nil if there is none
	stream   *resultStream  // nil unless the result is streamed
}

func signatureOf(function reflect.Type) signature {
	var sig signature
	for i := 1; i < function.NumIn(); i++ {
		if param := function.In(i); param.Kind() == reflect.Func {
			sig.callback = param
		} else {
			sig.args = append(sig.args, param)
		}
	}
	if function.NumOut() > 1 {
		sig.result = function.Out(0)
		sig.stream = resultStreamOf(sig.result)
	}
	return sig
}

// newHandler returns a handler that decodes a request's arguments and calls the function with them.
func newHandler(function any) handler {
	target := reflect.ValueOf(function)
	sig := signatureOf(target.Type())
	return func(ctx context.Context, req request[json.RawMessage], send sender) (any, error) {
		params := []reflect.Value{reflect.ValueOf(ctx)}
		for i, argType := range sig.args {
			arg := reflect.New(argType)
			if i >= len(req.Args) || json.Unmarshal(req.Args[i], arg.Interface()) != nil {
				return nil, api.Invalid(api.CodeBadCall, "argument %d of %s is missing, or of another type", i+1, req.Method)
			}
			params = append(params, arg.Elem())
		}
		if sig.callback != nil {
			if err := send(nil); err != nil {
				return nil, err
			}
			params = append(params, sendingCallback(sig.callback, send))
		}

		results := target.Call(params)
		err := lastError(results)
		switch {
		case sig.result == nil:
			return nil, err
		case sig.stream == nil:
			return results[0].Interface(), err
		case err != nil:
			return nil, err
		default:
			return nil, sig.stream.send(ctx, results[0].Interface(), send)
		}
	}
}

// sendingCallback returns a func(T) error that sends each T as a reply.
func sendingCallback(callback reflect.Type, send sender) reflect.Value {
	return reflect.MakeFunc(callback, func(params []reflect.Value) []reflect.Value {
		return []reflect.Value{errorValue(send(params[0].Interface()))}
	})
}

// newStub returns a function of the given type that calls a method at the other end of a connection.
func newStub(p *peer, method string, function reflect.Type) reflect.Value {
	sig := signatureOf(function)
	return reflect.MakeFunc(function, func(params []reflect.Value) []reflect.Value {
		ctx, _ := reflect.TypeAssert[context.Context](params[0])
		req := request[any]{Method: method, Args: make([]any, len(sig.args))}
		for i := range req.Args {
			req.Args[i] = params[i+1].Interface()
		}

		switch {
		case sig.callback != nil:
			return []reflect.Value{errorValue(callWithCallback(ctx, p, req, params[len(params)-1]))}
		case sig.result == nil:
			return []reflect.Value{errorValue(p.call(ctx, req, nil))}
		case sig.stream == nil:
			result := reflect.New(sig.result)
			err := p.call(ctx, req, result.Interface())
			return []reflect.Value{result.Elem(), errorValue(err)}
		}
		result, err := sig.stream.open(ctx, p, req)
		if err != nil {
			return []reflect.Value{reflect.Zero(sig.result), errorValue(err)}
		}
		return []reflect.Value{reflect.ValueOf(result), errorValue(nil)}
	})
}

// callWithCallback makes a streaming call, and passes each item to callback, which is a func(T) error.
func callWithCallback(ctx context.Context, p *peer, req request[any], callback reflect.Value) error {
	items, err := p.open(ctx, req, nil)
	if err != nil {
		return err
	}
	defer items.Close()
	for {
		item := reflect.New(callback.Type().In(0))
		if err := items.next(ctx, item.Interface()); err != nil {
			return ignoreEOF(err)
		}
		if err := lastError(callback.Call([]reflect.Value{item.Elem()})); err != nil {
			return err
		}
	}
}

// errorValue returns err as a value of type error. reflect.ValueOf can't do that for nil.
func errorValue(err error) reflect.Value { return reflect.ValueOf(&err).Elem() }

func lastError(results []reflect.Value) error {
	err, _ := reflect.TypeAssert[error](results[len(results)-1])
	return err
}
