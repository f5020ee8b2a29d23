package client

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

func loginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "login [URL]", Short: "Log in through the browser or with a token, and store the token",
		Long: "Log in to a server, and store the token in a file that only you can read.\n\n" +
			"At a terminal, a server with single sign-on is logged in to through the browser. Over SSH, open the\n" +
			"link on your own machine and paste the code. Otherwise a token is asked for, or read from standard\n" +
			"input or else BULKHEAD_TOKEN. Later commands go to the server of the last login.",
		Example: "  bulkhead login https://bulkhead.example.com\n  bulkhead login https://bulkhead.internal --ca-file ca.pem < token.txt",
	}
	cmd.Flags().Bool("browser", false, "log in through the browser, even without a terminal or single sign-on")
	cmd.Flags().Bool("no-browser", false, "like --browser, but only print the link, and ask for the page's code")
	cmd.MarkFlagsMutuallyExclusive("browser", "no-browser")
	return baseCommand(cmd, func(s *session, args []string) error {
		l, err := s.resolveServer(strings.Join(args, ""))
		if errors.Is(err, errNoServer) {
			return errors.New("say which server, as in `bulkhead login https://bulkhead.example.com`")
		} else if err != nil {
			return err
		}
		u, _ := url.Parse(s.url)
		if address, _ := netip.ParseAddr(u.Hostname()); u.Scheme == "http" && !address.IsLoopback() && u.Hostname() != "localhost" {
			terminal.Warn(s.cmd, "with http://, the token crosses the network unencrypted")
		}
		previous := l
		set, unreadable := terminal.Secret("BULKHEAD_TOKEN")
		token, err := s.obtainToken(l.CA, set != "")
		if err != nil {
			return err
		}
		l.Token, l.TokenID = cmp.Or(token.Secret, set), token.ID
		if l.Token == "" {
			return cmp.Or(unreadable, errors.New("no token was given: type it, pipe it in, set BULKHEAD_TOKEN, or use --browser"))
		}
		if l.Token == previous.Token {
			l.TokenID = previous.TokenID
		}
		if err := s.newClient(l, "this token"); err != nil {
			return err
		}
		me, err := read[api.Me](s.GetMe(s.ctx))
		if err == nil && me.Name == "" {
			err = fmt.Errorf("%s does not answer as Bulkhead does: check the URL", s.url)
		}
		if err != nil {
			return err
		}
		path, err := editLogins(func(stored *logins) {
			stored.Current = s.url
			stored.Servers[s.url] = l
		})
		if err != nil {
			return fmt.Errorf("the token works, and was not stored: %w", err)
		}
		if previous.TokenID != "" && previous.TokenID != l.TokenID {
			_ = s.revokeLogin(previous) // It may have expired, or been revoked already.
		}
		s.warn(me.Warnings)
		if other, err := parseURL(os.Getenv("BULKHEAD_URL")); err == nil && other != s.url || set != "" && set != l.Token {
			terminal.Warn(s.cmd, "BULKHEAD_URL and BULKHEAD_TOKEN come before a login: unset them to use it")
		}
		return terminal.Print(s.cmd, me, func(w io.Writer) {
			terminal.Linef(w, "Logged in to %s as %s. The token is stored in %s.", s.url, me.Name, path)
		})
	})
}

// obtainToken returns no secret if the user gives none.
func (s *session) obtainToken(ca string, inEnvironment bool) (api.Token, error) {
	if err := s.newClient(login{CA: ca}, "this login"); err != nil {
		return api.Token{}, err
	}
	browser, _ := s.cmd.Flags().GetBool("browser")
	linkOnly, _ := s.cmd.Flags().GetBool("no-browser")
	if browser || linkOnly || !s.changed("browser") && !inEnvironment && terminal.Is(s.cmd.InOrStdin()) && s.offersSignOn() {
		return s.loginInBrowser(!linkOnly)
	}
	typed, err := terminal.AskSecret(s.cmd, "Token for "+s.url+": ")
	return api.Token{Secret: strings.TrimPrefix(typed, "\uFEFF")}, err
}

// revokeLogin has the token of a login through the browser revoke itself.
func (s *session) revokeLogin(l login) error {
	if err := s.newClient(l, "the stored token"); err != nil {
		return err
	}
	_, err := body(s.DeleteToken(s.ctx, l.TokenID, &api.DeleteTokenParams{}))
	return err
}

func logoutCommand() *cobra.Command {
	return baseCommand(&cobra.Command{
		Use: "logout [URL]", Short: "Forget the stored token of a server, and revoke it if the login made it", Example: "  bulkhead logout",
	}, func(s *session, args []string) error {
		l, err := s.resolveServer(strings.Join(args, ""))
		if errors.Is(err, errNoServer) || err == nil && l.Token == "" {
			s.note("No token is stored for %s.", cmp.Or(s.url, "any server"))
			return nil
		} else if err != nil {
			return err
		}
		_, err = editLogins(func(stored *logins) {
			delete(stored.Servers, s.url)
			if stored.Current == s.url {
				stored.Current = ""
			}
		})
		if err != nil {
			return err
		}
		if l.TokenID == "" {
			s.note("Logged out of %s. The token itself works until it expires or `bulkhead tokens delete` revokes it.", s.url)
		} else if err := s.revokeLogin(l); err != nil {
			s.note("Logged out of %s. The token was not revoked, so look for it on the page: %s", s.url, err)
		} else {
			s.note("Logged out of %s, and revoked the token.", s.url)
		}
		return nil
	})
}

func whoamiCommand() *cobra.Command {
	return readCommand(&cobra.Command{
		Use: "whoami", Short: "Show which server and user the commands act on", Example: "  bulkhead whoami",
	}, func(s *session, _ []string) error {
		me, err := read[api.Me](s.GetMe(s.ctx))
		if err != nil {
			return err
		}
		s.warn(me.Warnings)
		return s.describe(me,
			"Server", s.url, "User", me.Name, "System admin", yesNo(me.Admin), "Auditor", pick(me.Auditor, "yes", ""), "Read-only", yesNo(me.ReadOnly), "Groups", strings.Join(me.Groups, ", "),
			"Teams", join(me.Teams, func(m api.Membership) string { return fmt.Sprintf("%s (%s)", m.Team, m.Role) }))
	})
}
