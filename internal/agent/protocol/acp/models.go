package acp

import (
	"context"
	"errors"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/api"
)

// modelChoice is the models that an agent offers, and the one that it uses.
type modelChoice struct {
	optionID sdk.SessionConfigId // empty if the agent has legacyModels
	current  string
	offered  []string
}

// legacyModels is how agents listed their models before ACP had config options. Some still do.
type legacyModels struct {
	CurrentModelID  string
	AvailableModels []struct{ ModelID string }
}

type legacySetModelRequest struct {
	SessionID sdk.SessionId `json:"sessionId"`
	ModelID   string        `json:"modelId"`
}

// models tracks and switches the agent's model.
type models struct {
	d      *Driver
	choice modelChoice
	// started is true once the session uses the model that the user asked for. Until then the
	// agent's default model is not journaled, because it would replace the user's choice.
	started bool
}

// start records the models of a session that has just been opened, and switches to the one in the config.
func (m *models) start(ctx context.Context, session sessionResponse) error {
	d := m.d
	d.mu.Lock()
	if choice, found := modelOption(session.ConfigOptions); found {
		m.update(choice)
	} else if session.Models != nil {
		choice := modelChoice{current: session.Models.CurrentModelID}
		for _, model := range session.Models.AvailableModels {
			choice.offered = append(choice.offered, model.ModelID)
		}
		m.update(choice)
	}
	current := m.choice.current
	d.mu.Unlock()

	if wanted := d.controller.Model; wanted != "" && wanted != current {
		if err := m.set(ctx, wanted); err != nil {
			return withPrefix("can't use the model "+wanted, d.explain(err))
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	m.started = true
	m.recordCurrent()
	return nil
}

func (m *models) set(ctx context.Context, model string) (err error) {
	d := m.d
	d.mu.Lock()
	choice := m.choice
	d.mu.Unlock()

	var response sdk.SetSessionConfigOptionResponse
	switch {
	case choice.optionID != "":
		response, err = sdk.SendRequest[sdk.SetSessionConfigOptionResponse](d.conn, ctx, sdk.AgentMethodSessionSetConfigOption,
			sdk.SetSessionConfigOptionValueId{SessionId: d.sessionID, ConfigId: choice.optionID, Value: sdk.SessionConfigValueId(model)})
	case len(choice.offered) > 0:
		err = d.conn.SendRequestNoResult(ctx, "session/set_model", legacySetModelRequest{SessionID: d.sessionID, ModelID: model})
	default:
		return errors.New("the agent offers no choice of model")
	}
	if err != nil {
		const maxShown = 20
		examples := strings.Join(choice.offered[:min(maxShown, len(choice.offered))], ", ")
		return api.Failure(codeModelRefused, "%v", d.explain(err)).WithHint("choose one that it offers, such as %s", examples)
	}
	choice.current = model
	if reported, found := modelOption(response.ConfigOptions); found {
		choice = reported
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	m.update(choice)
	return nil
}

func (m *models) update(choice modelChoice) {
	if !slices.Equal(choice.offered, m.choice.offered) {
		m.d.controller.Record(api.ModelsListed{Models: choice.offered})
	}
	m.choice = choice
	m.recordCurrent()
}

func (m *models) recordCurrent() {
	if m.started && m.choice.current != "" {
		m.d.controller.Record(api.ModelChanged{Model: m.choice.current})
	}
}

// modelOption finds the config option that selects the model.
func modelOption(options []sdk.SessionConfigOption) (_ modelChoice, found bool) {
	for _, option := range options {
		selector := option.Select
		if selector == nil || selector.Category == nil || *selector.Category != sdk.SessionConfigOptionCategoryModel {
			continue
		}
		values := slices.Clone(valueOf(selector.Options.Ungrouped))
		for _, group := range valueOf(selector.Options.Grouped) {
			values = append(values, group.Options...)
		}
		choice := modelChoice{optionID: selector.Id, current: string(selector.CurrentValue)}
		for _, value := range values {
			choice.offered = append(choice.offered, string(value.Value))
		}
		return choice, true
	}
	return modelChoice{}, false
}

// valueOf returns what pointer points to, or the zero value for nil.
func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
