package server

import (
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/andon/andon/api"
)

const schemaPrefix = "#/components/schemas/"

// OpenAPI returns the OpenAPI file, which it generates from the routes and their Go types.
func OpenAPI() ([]byte, error) {
	s := newServer(nil, Options{})
	addEventUnion(s.schemas()) // A running server skips this, because no request body holds an event.
	return json.MarshalIndent(s.api.OpenAPI(), "", "  ")
}

// configureHuma sets huma's global options.
var configureHuma = sync.OnceFunc(func() {
	huma.NewError = validationProblem
	huma.DefaultArrayNullable = false
})

func newAPI(mux *http.ServeMux) huma.API {
	configureHuma()
	config := huma.DefaultConfig("Andon", "1")
	// Turn off the routes that huma would add by itself, and its $schema links in responses.
	config.OpenAPIPath = ""
	config.DocsPath = ""
	config.SchemasPath = ""
	config.CreateHooks = nil
	config.Servers = []*huma.Server{{URL: apiPrefix}}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	addNamedSchemas(config.Components.Schemas)
	return humago.New(mux, config)
}

// addNamedSchemas adds the schemas that huma can't derive from a Go type, such as the values of an enum.
func addNamedSchemas(schemas huma.Registry) {
	addEnum(schemas, api.Queued, api.Starting, api.Working, api.Prompting, api.Idle, api.Unreachable, api.Ended)
	addEnum(schemas, api.Exited, api.Stopped, api.Failed, api.Lost)
	addEnum(schemas, api.CanStream, api.CanInput, api.CanResize, api.CanDiff, api.CanConfine, api.CanChat, api.CanModel, api.CanBudget, api.CanHistory)
	addEnum(schemas, api.MessageQueued, api.MessageDelivered, api.MessageFailed, api.MessageUncertain)
	addEnum(schemas, api.FileAdded, api.FileModified, api.FileDeleted, api.FileRenamed)
	addEnum(schemas, api.InputLiteral, api.InputKeys, api.InputSignal, api.InputPaste)
	addEnum(schemas, api.ProtocolTerminal, api.ProtocolPi, api.ProtocolACP)
	addEnum(schemas, api.Approval, api.Question, api.Alert)
	addEnum(schemas, api.EscalationOpen, api.EscalationAnswered, api.EscalationWithdrawn)
	addEnum(schemas, api.CauseFailed, api.CauseStalled, api.CauseStuck, api.CauseOverBudget, api.CauseLanding, api.CauseBead, api.CauseDialog, api.CauseDiskFull)
	addEnum(schemas, api.Approve, api.Deny, api.Reply)
	addEnum(schemas, api.SessionScope, api.RepoScope)
	addEnum(schemas, api.AskHuman, api.AutoApprove)
	addEnum(schemas, api.OutcomeCompleted, api.OutcomeCancelled, api.OutcomeFailed, api.OutcomeDenied)
	addEnum(schemas, api.ToolCommand, api.ToolRead, api.ToolEdit, api.ToolOther)
	addEnum(schemas, api.DeltaMessage, api.DeltaThinking, api.DeltaTool)
	addEnum(schemas, api.JobRunning, api.JobExited, api.JobFailed)
	addEnum(schemas, api.Squash, api.Merge, api.Rebase)
	addEnum(schemas, api.LandQueued, api.LandChecking, api.Landed, api.LandProposed, api.LandRefused)
	addEnum(schemas, api.LandConflict, api.LandCheck, api.LandDirtyBase, api.LandChanged, api.LandSecrets, api.LandEmpty, api.LandError)
	addEnum(schemas, api.StageReady, api.StageRunning, api.StageReview, api.StageBlocked, api.StageUnmerged, api.StageOther)
	addEnum(schemas, api.AtStart, api.BeforeTurn, api.AfterTurn, api.WhenQuiet, api.AtEnd, api.OnRequest,
		api.BeforeRewind, api.BeforeFork, api.BeforeCheck, api.BeforeWrite, api.BeforeLanding, api.BeforeRemoval)
	addEnum(schemas, api.RaceRunning, api.RaceDone)
	addEnum(schemas, api.EntryRunning, api.EntryChecking, api.EntryFinished, api.EntryStalled, api.EntryFailed, api.EntryStopped)
	text := &huma.Schema{Type: huma.TypeString}
	addNamed[api.Command](schemas, &huma.Schema{
		Description: "An argv, or a string for sh -c.",
		OneOf:       []*huma.Schema{text, {Type: huma.TypeArray, Items: text}},
	})
}

// removeWildcards rewrites each {name...} in a path as {name}. OpenAPI has no way to say that a parameter takes the rest of the path.
func removeWildcards(document *huma.OpenAPI) {
	for path, item := range document.Paths {
		if plain := strings.ReplaceAll(path, "...}", "}"); plain != path {
			document.Paths[plain] = item
			delete(document.Paths, path)
		}
	}
}

// schemaRef replaces T in huma's registry, and refers to the schema that has T's name.
// With it, T needs no Schema method of its own, so package api does not import huma.
type schemaRef[T any] string

func (schemaRef[T]) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Ref: schemaPrefix + reflect.TypeFor[T]().Name()}
}

func addEnum[T ~string](schemas huma.Registry, values ...T) {
	schema := &huma.Schema{Type: huma.TypeString}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	addNamed[T](schemas, schema)
}

// addNamed makes huma use a schema wherever it meets T.
func addNamed[T any](schemas huma.Registry, schema *huma.Schema) {
	schema.PrecomputeMessages()
	schemas.Map()[reflect.TypeFor[T]().Name()] = schema
	schemas.RegisterTypeAlias(reflect.TypeFor[T](), reflect.TypeFor[schemaRef[T]]())
}

// addEventUnion turns Event's schema into a union, with one variant for each type of event and its payload.
func addEventUnion(schemas huma.Registry) {
	envelope := schemas.Schema(reflect.TypeFor[api.Event](), false, "")
	union := &huma.Schema{}
	for _, payload := range api.Payloads() {
		variant := *envelope
		variant.Properties = maps.Clone(envelope.Properties)
		variant.Properties["type"] = constantSchema(payload.EventType())
		variant.Properties["payload"] = schemaOf(schemas, payload)
		name := reflect.TypeOf(payload).Name() + "Event"
		schemas.Map()[name] = &variant
		union.OneOf = append(union.OneOf, &huma.Schema{Ref: schemaPrefix + name})
	}
	*envelope = *union
}

func schemaOf(schemas huma.Registry, value any) *huma.Schema {
	return schemas.Schema(reflect.TypeOf(value), true, "")
}

// constantSchema describes a string that has only one value.
func constantSchema(value string) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Enum: []any{value}}
}

// sseSchema describes one server-sent event.
func sseSchema(name, data *huma.Schema) *huma.Schema {
	return &huma.Schema{
		Type:       huma.TypeObject,
		Properties: map[string]*huma.Schema{"event": name, "data": data},
		Required:   []string{"event", "data"},
	}
}

// frameSchemas describes the server-sent event of each kind of terminal frame. prefix starts each event's name.
func frameSchemas(schemas huma.Registry, prefix string) (messages []*huma.Schema) {
	for _, frame := range api.Frames() {
		messages = append(messages, sseSchema(constantSchema(prefix+frame.FrameName()), schemaOf(schemas, frame)))
	}
	return messages
}

func (s *server) schemas() huma.Registry { return s.api.OpenAPI().Components.Schemas }
