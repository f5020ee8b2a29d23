package client

import (
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/cli/notation"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

func tokensCommand() *cobra.Command {
	return commandGroup("tokens", "List, create and revoke API tokens", []string{"token"}, tokensList, tokensCreate(), tokensDelete(), tokensRevokeUser())
}

func (s *session) tokens() (list[api.Token], error) {
	return listAll[api.Token](func(limit *int, cursor *string) (*http.Response, error) {
		return s.ListTokens(s.ctx, &api.ListTokensParams{Limit: limit, Cursor: cursor})
	})
}

func tokensList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List your tokens, or as a system admin or an auditor everyone's", Example: "  bulkhead tokens"}
	return readCommand(cmd, func(s *session, _ []string) error {
		tokens, err := s.tokens()
		if err != nil {
			return err
		}
		for _, t := range tokens.Items {
			for _, warning := range t.Warnings {
				tokens.Warnings = append(tokens.Warnings, "token "+t.Name+": "+warning)
			}
		}
		return table(s, tokens, "tokens", "ID,NAME,OWNER,READ-ONLY,AUDITOR?,EXPIRES,LAST USED", func(t api.Token) []string {
			return []string{shortID(t.ID), truncate(t.Name), t.Owner, yesNo(t.ReadOnly), pick(t.Auditor, "yes", ""), pick(t.Expired, "expired ", "") + relative(t.ExpiresAt), relativeOrNever(t.LastUsedAt)}
		})
	})
}

func tokensCreate() *cobra.Command {
	cmd := &cobra.Command{Use: "create NAME", Short: "Create a token, and print nothing but its secret", Example: "  bulkhead tokens create ci --read-only --expires 30d > token.txt\n" +
		"  bulkhead tokens create audit --auditor --owner kim@example.com > token.txt"}
	var token api.NewToken
	cmd.Flags().BoolVar(&token.ReadOnly, "read-only", false, "it can change nothing")
	cmd.Flags().BoolVar(&token.Auditor, "auditor", false, "it reads everything, as the auditor whom --owner names; only a system admin makes one")
	cmd.Flags().StringVar(&token.Owner, "owner", "", "the user whom it acts as (default: you)")
	expires := cmd.Flags().String("expires", "90d", "when it ends, at most 366 days ahead: 12h, 7d, 2w, a date or an RFC 3339 time")
	return writeCommand(cmd, func(s *session, args []string) (err error) {
		token.Name = args[0]
		token.ExpiresAt, err = notation.ParseExpiry(*expires, time.Now())
		if err != nil {
			return err
		}
		if token.ExpiresAt.IsNull() {
			return errors.New("--expires: a token cannot last for ever: give at most 366d")
		}
		create := change[api.Token]{requests: []request{func(o options) (*http.Response, error) {
			return s.CreateToken(o.ctx, &api.CreateTokenParams{DryRun: o.dryRun, Expect: o.expect}, token)
		}}}
		out, err := create.submit(s)
		if err != nil {
			return err
		}
		t := out.values[0]
		s.done(s.cmd.ErrOrStderr(), "token %s created for %s until %s; its secret is shown only this once", t.Name, t.Owner, timestamp(t.ExpiresAt))
		// Standard output holds a secret or nothing, since scripts save it as one.
		create.printDryRun(s, s.cmd.ErrOrStderr(), out)
		return out.finish(s, t, func(w io.Writer) { terminal.Linef(w, "%s", t.Secret) })
	})
}

func tokensDelete() *cobra.Command {
	cmd := &cobra.Command{Use: "delete TOKEN", Aliases: []string{"revoke", "rm"}, Short: "Revoke a token, by its name or id", Example: "  bulkhead tokens delete ci"}
	return writeCommand(cmd, func(s *session, args []string) error {
		tokens, err := s.tokens()
		if err != nil {
			return err
		}
		label := func(t api.Token) string { return t.Name + " of " + t.Owner }
		t, err := catalog[api.Token]{"token", "tokens", func(t api.Token) string { return t.ID }, label}.
			findByName(tokens.Items, args[0], func(t api.Token) string { return t.Name })
		if err != nil {
			return err
		}
		return write(s, noPrompt, func(o options) (*http.Response, error) {
			return s.DeleteToken(o.ctx, t.ID, &api.DeleteTokenParams{Wait: o.wait, DryRun: o.dryRun, Expect: o.expect})
		}, func(api.Outcome) string { return "token " + label(t) + " revoked" })
	})
}
