package render

import (
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
)

// shownByActorAlone are the events whose summary deliberately says only who caused them.
var shownByActorAlone = []string{
	"turn.started", "turn.cancelled", "stop.requested", "session.resumed", "removal.requested",
	"message.dispatched", "comment.removed", "repo.moved",
}

func TestEveryEventHasASummary(t *testing.T) {
	for _, zero := range api.Payloads() {
		value := reflect.New(reflect.TypeOf(zero)).Elem()
		fillStrings(value)
		payload, _ := reflect.TypeAssert[api.Payload](value)
		hasWording := EventSummary(api.Event{Actor: "someone", Payload: payload}) != "by someone"
		assert.Equal(t, !slices.Contains(shownByActorAlone, zero.EventType()), hasWording,
			"%T needs a Text in its traits, a case in summary, or a place in shownByActorAlone", zero)
	}
}

// fillStrings makes every string in a struct non-empty.
func fillStrings(value reflect.Value) {
	if value.Kind() == reflect.String {
		value.SetString("text")
	} else if value.Kind() == reflect.Struct {
		for _, field := range value.Fields() {
			fillStrings(field)
		}
	}
}
