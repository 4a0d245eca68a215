package pi

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

type model struct {
	Provider, ID string
	Cost         struct{ Input, Output float64 }
}

func (m model) String() string { return m.Provider + "/" + m.ID }

// exists returns false for the placeholder that Pi reports when it has no model.
func (m model) exists() bool { return m.ID != "" && m.Provider != "unknown" }

func modelNames(models []model) []string {
	names := make([]string, len(models))
	for i, m := range models {
		names[i] = m.String()
	}
	return names
}

// models lists and switches Pi's models. It is safe for concurrent use.
type models struct {
	controller *agent.Controller
	rpc        *rpc

	mu    sync.Mutex
	inUse model
}

func (ms *models) current() model {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	return ms.inUse
}

// setCurrent records and journals the model that Pi now uses.
func (ms *models) setCurrent(m model) {
	ms.mu.Lock()
	ms.inUse = m
	ms.mu.Unlock()
	ms.controller.Record(api.ModelChanged{Model: m.String()})
}

// checkPrices refuses a model with zero prices if the session has a budget. Pi reports unknown prices as zero.
func (ms *models) checkPrices(m model) error {
	if m.Cost.Input+m.Cost.Output > 0 || !ms.controller.Budget.IsSet() {
		return nil
	}
	return api.Failure(codeBudgetUnenforced, "a budget can't be enforced: Pi has no prices for %s", m).
		WithHint("choose another model, or give its cost in Pi's models.json")
}

// list asks Pi for its models, and journals their names.
func (ms *models) list(ctx context.Context) ([]model, error) {
	available, err := request[struct{ Models []model }](ctx, ms.rpc, command{Type: "get_available_models"})
	if err != nil {
		return nil, err
	}
	ms.controller.Record(api.ModelsListed{Models: modelNames(available.Models)})
	return available.Models, nil
}

func (ms *models) switchTo(ctx context.Context, name string) error {
	available, err := ms.list(ctx)
	if err != nil {
		return err
	}
	index := slices.IndexFunc(available, func(m model) bool { return m.String() == name })
	if index < 0 {
		const maxShown = 20
		examples := strings.Join(modelNames(available[:min(maxShown, len(available))]), ", ")
		return api.Failure(codeUnknownModel, "it is not one that Pi offers").WithHint("name one as provider/id, such as %s", examples)
	}
	wanted := available[index]
	if err := ms.checkPrices(wanted); err != nil {
		return err
	}
	chosen, err := request[model](ctx, ms.rpc, command{Type: "set_model", Provider: wanted.Provider, ModelID: wanted.ID})
	if err == nil {
		ms.setCurrent(chosen)
	}
	return err
}
