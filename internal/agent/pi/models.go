package pi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/andon/andon/api"
)

type model struct {
	Provider, ID string
	Cost         struct{ Input, Output float64 }
}

func (m model) String() string { return m.Provider + "/" + m.ID }

// exists is false for the placeholder that Pi has in place of no model.
func (m model) exists() bool { return m.ID != "" && m.Provider != "unknown" }

// checkBudget refuses a model whose prices are zero, which is also how Pi gives those that it doesn't know.
func (p *driver) checkBudget(m model) error {
	if m.Cost.Input+m.Cost.Output > 0 || !p.desk.Budgeted() {
		return nil
	}
	return fmt.Errorf("a budget can't be enforced: Pi has no prices for %s\nchoose another model, or give its cost in Pi's models.json", m)
}

func (p *driver) listModels(ctx context.Context) ([]model, error) {
	available, err := request[struct{ Models []model }](ctx, p.rpc, command{Type: "get_available_models"})
	if err != nil {
		return nil, err
	}
	p.desk.Record(api.ModelsListed{Models: modelNames(available.Models)})
	return available.Models, nil
}

func modelNames(models []model) []string {
	names := make([]string, len(models))
	for i, m := range models {
		names[i] = m.String()
	}
	return names
}

// SetModel takes provider/id.
func (p *driver) SetModel(ctx context.Context, name string) error {
	models, err := p.listModels(ctx)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(models, func(m model) bool { return m.String() == name })
	if at < 0 {
		const shown = 20
		return fmt.Errorf("it is not one that Pi offers\nname one as provider/id, such as %s", strings.Join(modelNames(models[:min(shown, len(models))]), ", "))
	}
	if err := p.checkBudget(models[at]); err != nil {
		return err
	}
	chosen, err := request[model](ctx, p.rpc, command{Type: "set_model", Provider: models[at].Provider, ModelID: models[at].ID})
	if err == nil {
		p.use(chosen)
	}
	return err
}

func (p *driver) use(m model) {
	p.locked(func() { p.model = m })
	p.desk.Record(api.ModelChanged{Model: m.String()})
}

var errCostUnknown = errors.New("a budget can't be enforced: Pi gave no cost for the model's reply\nchoose a model whose prices it has")

func (p *driver) spend(u usage) {
	spent := api.Usage{InputTokens: u.Input + u.CacheRead + u.CacheWrite, OutputTokens: u.Output}
	switch {
	case u.Cost.Total > 0:
		spent.CostUSD = &u.Cost.Total
	case spent == api.Usage{}:
		return
	case p.desk.Budgeted() && p.desk.InTurn(): // The budget came in mid-turn, or an extension switched models.
		p.locked(func() { p.stopping = errCostUnknown })
		go func() { _ = p.stop(context.Background(), errCostUnknown) }() // It fails only if Pi has gone.
	}
	p.desk.Spend(spent)
}
