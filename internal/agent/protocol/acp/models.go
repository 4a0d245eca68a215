package acp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/api"
)

// models is the agent's choice of models.
type models struct {
	option  sdk.SessionConfigId // empty if it has the older way
	current string
	offered []string
}

// olderModels came before config options, and is what Gemini has.
type olderModels struct {
	CurrentModelID  string
	AvailableModels []struct{ ModelID string }
}

type olderSetModel struct {
	SessionID sdk.SessionId `json:"sessionId"`
	ModelID   string        `json:"modelId"`
}

func (d *driver) openModels(ctx context.Context, session opened) error {
	d.mu.Lock()
	if !d.takeOptions(session.ConfigOptions) && session.Models != nil {
		now := models{current: session.Models.CurrentModelID}
		for _, model := range session.Models.AvailableModels {
			now.offered = append(now.offered, model.ModelID)
		}
		d.takeModels(now)
	}
	current := d.models.current
	d.mu.Unlock()

	if want := d.desk.Model; want != "" && want != current {
		if err := d.SetModel(ctx, want); err != nil {
			return fmt.Errorf("can't use the model %s: %w", want, err)
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.chosen = true
	d.tellModel()
	return nil
}

func (d *driver) SetModel(ctx context.Context, model string) (err error) {
	d.mu.Lock()
	now := d.models
	d.mu.Unlock()

	var answer sdk.SetSessionConfigOptionResponse
	switch {
	case now.option != "":
		answer, err = sdk.SendRequest[sdk.SetSessionConfigOptionResponse](d.conn, ctx, sdk.AgentMethodSessionSetConfigOption,
			sdk.SetSessionConfigOptionValueId{SessionId: d.session, ConfigId: now.option, Value: sdk.SessionConfigValueId(model)})
	case len(now.offered) > 0:
		err = d.conn.SendRequestNoResult(ctx, "session/set_model", olderSetModel{d.session, model})
	default:
		return errors.New("the agent offers no choice of model")
	}
	if err != nil {
		const shown = 20
		return fmt.Errorf("%s\nchoose one that it offers, such as %s", d.explain(err), strings.Join(now.offered[:min(shown, len(now.offered))], ", "))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	now.current = model
	if !d.takeOptions(answer.ConfigOptions) {
		d.takeModels(now)
	}
	return nil
}

// takeOptions reports whether one of the options is the model.
func (d *driver) takeOptions(options []sdk.SessionConfigOption) bool {
	for _, option := range options {
		choice := option.Select
		if choice == nil || choice.Category == nil || *choice.Category != sdk.SessionConfigOptionCategoryModel {
			continue
		}
		values := slices.Clone(valueOf(choice.Options.Ungrouped))
		for _, group := range valueOf(choice.Options.Grouped) {
			values = append(values, group.Options...)
		}
		now := models{option: choice.Id, current: string(choice.CurrentValue)}
		for _, value := range values {
			now.offered = append(now.offered, string(value.Value))
		}
		d.takeModels(now)
		return true
	}
	return false
}

func (d *driver) takeModels(now models) {
	if !slices.Equal(now.offered, d.models.offered) {
		d.desk.Record(api.ModelsListed{Models: now.offered})
	}
	d.models = now
	d.tellModel()
}

// tellModel holds back the model that the agent starts on, which would replace the operator's choice in the log.
func (d *driver) tellModel() {
	if d.chosen && d.models.current != "" {
		d.desk.Record(api.ModelChanged{Model: d.models.current})
	}
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
