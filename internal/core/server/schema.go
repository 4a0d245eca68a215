package server

import (
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/andon/andon/api"
)

const schemaPrefix = "#/components/schemas/"

// OpenAPI describes every route. It is generated from the Go types.
func OpenAPI() ([]byte, error) {
	s := newServer(nil, Options{})
	addEventUnion(s.schemas()) // No request holds an event, so a server does without this.
	return json.MarshalIndent(s.api.OpenAPI(), "", "  ")
}

var configureHuma = sync.OnceFunc(func() {
	huma.NewError = requestProblem
	huma.DefaultArrayNullable = false
})

func newAPI(routes *http.ServeMux) huma.API {
	configureHuma()
	config := huma.DefaultConfig("Andon", "1")
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", "", nil
	config.Servers = []*huma.Server{{URL: apiPrefix}}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}

	schemas := config.Components.Schemas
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
	return humago.New(routes, config)
}

// named stands in for T in the registry, and refers to the schema of T's name.
// It keeps package api free of huma.
type named[T any] string

func (named[T]) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Ref: schemaPrefix + reflect.TypeFor[T]().Name()}
}

func addEnum[T ~string](schemas huma.Registry, values ...T) {
	schema := &huma.Schema{Type: huma.TypeString}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	addNamed[T](schemas, schema)
}

func addNamed[T any](schemas huma.Registry, schema *huma.Schema) {
	schema.PrecomputeMessages()
	schemas.Map()[reflect.TypeFor[T]().Name()] = schema
	schemas.RegisterTypeAlias(reflect.TypeFor[T](), reflect.TypeFor[named[T]]())
}

// addEventUnion makes Event a union in which the type decides the payload.
func addEventUnion(schemas huma.Registry) {
	envelope := schemas.Schema(reflect.TypeFor[api.Event](), false, "")
	union := &huma.Schema{}
	for _, payload := range api.Payloads() {
		variant := *envelope
		variant.Properties = maps.Clone(envelope.Properties)
		variant.Properties["type"] = constant(payload.EventType())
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

func constant(value string) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Enum: []any{value}}
}

// sseMessage describes one message of a stream.
func sseMessage(name, data *huma.Schema) *huma.Schema {
	return &huma.Schema{
		Type:       huma.TypeObject,
		Properties: map[string]*huma.Schema{"event": name, "data": data},
		Required:   []string{"event", "data"},
	}
}

func frameMessages(schemas huma.Registry, prefix string) (messages []*huma.Schema) {
	for _, frame := range api.Frames() {
		messages = append(messages, sseMessage(constant(prefix+frame.FrameName()), schemaOf(schemas, frame)))
	}
	return messages
}

// answering describes the answers of a route that writes its own.
func answering(op huma.Operation, byMediaType map[string]*huma.Schema) huma.Operation {
	ok := &huma.Response{Description: "OK", Content: map[string]*huma.MediaType{}}
	for mediaType, schema := range byMediaType {
		ok.Content[mediaType] = &huma.MediaType{Schema: schema}
	}
	op.Responses = map[string]*huma.Response{"200": ok}
	return op
}

func (s *server) schemas() huma.Registry { return s.api.OpenAPI().Components.Schemas }
