package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/render"
	"github.com/andon/andon/internal/cli/resolve"
)

func tokenCommand(a *app) *cobra.Command {
	cmd := withListSubcommand(&cobra.Command{
		Use:     "token",
		Short:   "List, make or revoke named tokens",
		Example: "  andon token\n  andon token create ada --role operator\n  andon token revoke ada",
		RunE:    a.run(func(ctx context.Context, _ []string) error { return listTokens(ctx, a) }),
	}, "List the tokens")
	cmd.AddCommand(createTokenCommand(a), revokeTokenCommand(a))
	return cmd
}

func createTokenCommand(a *app) *cobra.Command {
	var request api.NewToken
	cmd := &cobra.Command{
		Use:     "create [NAME]",
		Aliases: []string{"new"},
		Short:   "Make a token, and print it once",
		Example: "  andon token create ada --role operator\n  andon token create build-1 --role worker --tenant shop",
		Args:    maxArgs(1),
		RunE: a.run(func(ctx context.Context, args []string) error {
			request.Name = cmp.Or(args...)
			if err := request.Validate(); err != nil {
				return usageError("%w", err)
			}
			if err := a.connect(); err != nil {
				return err
			}
			issued, err := a.core.CreateToken(ctx, request)
			if err != nil {
				return err
			}
			if a.json {
				a.out.PrintJSON(issued)
			} else {
				a.out.Printf("%s", issued.Token)
				a.out.Notef("made %s, with the role %s in the tenant %s\nit is shown only now; its holder puts it in ANDON_TOKEN", issued.Name, issued.Role, issued.Tenant)
			}
			return nil
		}),
	}
	cmd.Flags().StringVar((*string)(&request.Role), "role", string(api.ViewerRole), "its `role`: operator, viewer, worker or metrics")
	completeFlag(cmd, "role", completeChoices(string(api.OperatorRole), string(api.ViewerRole), string(api.WorkerRole), string(api.MetricsRole)))
	cmd.Flags().StringVar(&request.Tenant, "tenant", "", "the `tenant` that it is for, new or not (default your own)")
	return cmd
}

func revokeTokenCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "revoke NAME|ID",
		Aliases: []string{"rm"},
		Short:   "Revoke a token, and disconnect its streams and browsers",
		Example: "  andon token revoke ada",
		Args:    exactArgs("name a token; `andon token` lists them"),
		RunE: a.run(func(ctx context.Context, args []string) error {
			token, err := findToken(ctx, a, args[0])
			if err != nil {
				return err
			}
			token, err = a.core.RevokeToken(ctx, token.ID)
			if err != nil {
				return err
			}
			if a.json {
				a.out.PrintJSON(token)
			} else {
				a.out.Printf("%s  revoked  %s", token.ID, token.Name)
			}
			return nil
		}),
	}
}

func fetchTokens(ctx context.Context, a *app) ([]api.TokenInfo, error) {
	if err := a.connect(); err != nil {
		return nil, err
	}
	return a.core.Tokens(ctx)
}

func listTokens(ctx context.Context, a *app) error {
	tokens, err := fetchTokens(ctx, a)
	if err != nil {
		return err
	}
	if a.json {
		a.out.PrintJSON(tokens)
		return nil
	}
	a.out.PrintTable(render.TokenTable(tokens))
	return nil
}

func findToken(ctx context.Context, a *app, name string) (api.TokenInfo, error) {
	tokens, err := fetchTokens(ctx, a)
	if err != nil {
		return api.TokenInfo{}, err
	}
	return resolve.Token(tokens, name)
}
