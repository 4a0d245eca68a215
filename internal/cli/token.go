package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

func (a *app) tokenCommand() *cobra.Command {
	cmd := listing(&cobra.Command{
		Use:     "token",
		Short:   "List, make or revoke named tokens",
		Example: "  andon token\n  andon token create ada --role operator\n  andon token revoke ada",
		RunE:    a.run(func(ctx context.Context, _ []string) error { return a.listTokens(ctx) }),
	}, "List the tokens")
	cmd.AddCommand(a.createTokenCommand(), a.revokeTokenCommand())
	return cmd
}

func (a *app) createTokenCommand() *cobra.Command {
	var request api.NewToken
	cmd := &cobra.Command{
		Use:     "create [NAME]",
		Aliases: []string{"new"},
		Short:   "Make a token, and print it once",
		Example: "  andon token create ada --role operator\n  andon token create build-1 --role worker --tenant shop",
		Args:    atMost(1),
		RunE: a.run(func(ctx context.Context, args []string) error {
			request.Name = cmp.Or(args...)
			if err := request.Validate(); err != nil {
				return usageError(err.Error())
			}
			if err := a.connect(); err != nil {
				return err
			}
			issued, err := a.core.CreateToken(ctx, request)
			switch {
			case err != nil:
			case a.json:
				a.printJSON(issued)
			default:
				a.printf("%s", issued.Token)
				a.notef("made %s, with the role %s in the tenant %s\nit is shown only now; its holder puts it in ANDON_TOKEN", issued.Name, issued.Role, issued.Tenant)
			}
			return err
		}),
	}
	cmd.Flags().StringVar((*string)(&request.Role), "role", string(api.ViewerRole), "its `role`: operator, viewer, worker or metrics")
	completeFlag(cmd, "role", choices(string(api.OperatorRole), string(api.ViewerRole), string(api.WorkerRole), string(api.MetricsRole)))
	cmd.Flags().StringVar(&request.Tenant, "tenant", "", "the `tenant` that it is for, new or not (default your own)")
	return cmd
}

func (a *app) revokeTokenCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "revoke NAME|ID",
		Aliases: []string{"rm"},
		Short:   "End a token, its streams and its browsers",
		Example: "  andon token revoke ada",
		Args:    exactly("name a token; `andon token` lists them"),
		RunE: a.run(func(ctx context.Context, args []string) error {
			token, err := a.findToken(ctx, args[0])
			if err == nil {
				token, err = a.core.RevokeToken(ctx, token.ID)
			}
			switch {
			case err != nil:
			case a.json:
				a.printJSON(token)
			default:
				a.printf("%s  revoked  %s", token.ID, token.Name)
			}
			return err
		}),
	}
}

func (a *app) tokens(ctx context.Context) ([]api.TokenInfo, error) {
	if err := a.connect(); err != nil {
		return nil, err
	}
	return a.core.Tokens(ctx)
}

func (a *app) listTokens(ctx context.Context) error {
	tokens, err := a.tokens(ctx)
	if err != nil {
		return err
	}
	if a.json {
		a.printJSON(tokens)
		return nil
	}
	var t table
	t.add("ID", "NAME", "ROLE", "TENANT", "MADE", "BY")
	for _, token := range tokens {
		t.add(token.ID, token.Name, string(token.Role), token.Tenant, token.CreatedAt.Local().Format(time.DateOnly), token.CreatedBy)
	}
	a.printTable(t)
	return nil
}

func (a *app) findToken(ctx context.Context, nameOrID string) (api.TokenInfo, error) {
	tokens, err := a.tokens(ctx)
	if err != nil {
		return api.TokenInfo{}, err
	}
	// An id comes first: anyone may name a token of their own after another's id.
	if at := slices.IndexFunc(tokens, func(t api.TokenInfo) bool { return t.ID == nameOrID }); at >= 0 {
		return tokens[at], nil
	}
	switch named := slices.DeleteFunc(tokens, func(t api.TokenInfo) bool { return t.Name != nameOrID }); len(named) {
	case 0:
		return api.TokenInfo{}, fmt.Errorf("there is no token %q\n`andon token` lists them", nameOrID)
	case 1:
		return named[0], nil
	default:
		return api.TokenInfo{}, fmt.Errorf("%d tenants have a token named %q\ngive its id, which `andon token` lists", len(named), nameOrID)
	}
}
