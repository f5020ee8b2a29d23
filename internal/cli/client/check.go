package client

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/cli/notation"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

func checkCommand() *cobra.Command {
	var needsCertain bool
	cmd := readCommand(&cobra.Command{
		Use: "check SOURCE TARGET:PORT", Short: "Say whether one end can reach another, and why", SuggestFor: []string{"can-i", "reach", "why"},
		Long: "Say whether one end can reach another, and why. Every policy counts, whoever wrote it.\n\n" +
			"Each end is TEAM/SERVICE, NAMESPACE/POD, a Service's DNS name or an address. The source can also be the pods\n" +
			"with some labels, as in namespace:monitoring/app=prometheus. The target can also be\n" +
			"api-server, or a domain: write domain:NAME where it could be a Service's. No packet is sent, and no name looked up.\n" +
			"The exit code is 0 for allowed, 2 for blocked and 1 for an error. An uncertain answer has the code of its\n" +
			"best guess, or 1 with --certain.",
		Example: "  bulkhead check shop/checkout payments/ledger:80\n  bulkhead check payments/ledger api.example.com:443\n" +
			"  bulkhead check shop/checkout-7d9f-x2x4q dns.infra.svc:53/udp\n  bulkhead check 2001:db8::7 '[fd00:10::5]:443'",
	}, func(s *session, args []string) error {
		target, port, err := parseCheckTarget(args[1])
		if err != nil {
			return err
		}
		end := func(typed string) string {
			ref, err := notation.ParseService(typed)
			if err != nil {
				return strings.Trim(typed, "[]")
			}
			s.typedNames = append(s.typedNames, ref)
			return cmp.Or(ref.Namespace, ref.Team) + "/" + ref.Service
		}
		answer, err := read[api.Answer](s.Check(s.ctx, api.Question{Source: end(args[0]), Target: end(target), Port: port.Port, Protocol: port.Protocol}))
		if err != nil {
			return err
		}
		// An older server sends neither field.
		uncertain := len(answer.Uncertain) > 0
		exit := exitNoIf(!answer.Allowed)
		if needsCertain && !answer.Certain {
			exit = errors.New("the answer is not certain")
		}
		return cmp.Or(terminal.Print(s.cmd, answer, func(w io.Writer) {
			verdict := pick(answer.Allowed, "allowed", "blocked")
			terminal.Linef(w, "%s: %s -> %s", pick(uncertain, "uncertain, probably "+verdict, verdict), args[0], args[1])
			if answer.RefusedBy != "" {
				terminal.Linef(w, "  refused by %s", pick(answer.RefusedBy == api.AnswerRefusedByBoth, "the policies of both ends", "the "+string(answer.RefusedBy)+"'s policies"))
			}
			for _, reason := range answer.Reasons {
				terminal.Linef(w, "  %s", reason)
			}
			for _, caveat := range answer.Caveats {
				terminal.Linef(w, "  %s: %s", pick(slices.Contains(answer.Uncertain, caveat), "Uncertain", "Caveat"), caveat)
			}
			if answer.Suggestion != nil {
				terminal.Linef(w, "To allow it:")
				terminal.Linef(w, "  %s", s.createCommand(*answer.Suggestion))
			}
		}), exit)
	})
	cmd.Flags().BoolVar(&needsCertain, "certain", false, "fail if the answer is uncertain")
	return cmd
}

// parseCheckTarget is ParseHostPort for a host that may have its kind before it. For a URL it says what to type.
func parseCheckTarget(typed string) (string, api.Port, error) {
	const domain = string(api.TargetKindDomain) + ":"
	rest, isDomain := strings.CutPrefix(typed, domain)
	if strings.Contains(rest, "://") {
		// It is not quoted, since it may hold a password or a token.
		u, err := url.Parse(rest)
		if err != nil || u.Hostname() == "" {
			return "", api.Port{}, errors.New("a policy sees only the host and the port of a URL: type HOST:PORT")
		}
		port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme], "PORT")
		return "", api.Port{}, fmt.Errorf("a policy sees only the host and the port of a URL: type %s", net.JoinHostPort(u.Hostname(), port))
	}
	host, port, err := notation.ParseHostPort(rest)
	return pick(isDomain, domain, "") + host, port, err
}
