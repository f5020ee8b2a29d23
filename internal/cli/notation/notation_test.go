package notation

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/bulkhead-dev/bulkhead/api"
)

func TestEveryKindOfSourceIsReadAndWrittenBack(t *testing.T) {
	for text, want := range map[string]api.Source{
		"any":                               {Kind: "any"},
		"nodes":                             {Kind: "nodes"},
		"api-server":                        {Kind: "api-server"},
		"cilium-ingress":                    {Kind: "cilium-ingress"},
		"team:api-server":                   {Kind: "team", Team: "api-server"},
		"all-teams":                         {Kind: "teams", Teams: "*"},
		"team:all-teams":                    {Kind: "team", Team: "all-teams"},
		"all-teams/web":                     {Kind: "service", Team: "all-teams", Service: "web"},
		"teams":                             {Kind: "team", Team: "teams"},
		"teams:a.io/tier in (web,api),!old": {Kind: "teams", Teams: "a.io/tier in (web,api),!old"},
		"namespace:tools/a.io/name=x,b=":    {Kind: "namespace", Namespace: "tools", Pods: "a.io/name=x,b="},
		"shop":                              {Kind: "team", Team: "shop"},
		"42":                                {Kind: "team", Team: "42"},
		"team:any":                          {Kind: "team", Team: "any"},
		"any/web":                           {Kind: "service", Team: "any", Service: "web"},
		"shop/eu/checkout":                  {Kind: "service", Team: "shop", Namespace: "eu", Service: "checkout"},
		"namespace:tools":                   {Kind: "namespace", Namespace: "tools"},
		"10.1.0.0/16":                       {Kind: "cidr", Cidr: "10.1.0.0/16"},
		"fd00::/8":                          {Kind: "cidr", Cidr: "fd00::/8"},
	} {
		if got, err := ParseSource(text); err != nil || got != want || Source(got) != text {
			t.Errorf("%s: got %+v, %v, written as %s", text, got, err, Source(got))
		}
	}
}

func TestEveryKindOfTargetIsReadAndWrittenBack(t *testing.T) {
	for _, c := range []struct {
		typed, printed string
		want           api.Target
	}{
		{"internet", "", api.Target{Kind: "internet"}},
		{"internet:443,443/udp", "", api.Target{Kind: "internet"}},
		{"kind:api-server", "api-server", api.Target{Kind: "api-server"}},
		{"cidr:203.0.113.0/24:53/udp", "", api.Target{Kind: "cidr", Cidr: "203.0.113.0/24"}},
		{"cidr:203.0.113.7:53/udp", "cidr:203.0.113.7/32:53/udp", api.Target{Kind: "cidr", Cidr: "203.0.113.7/32"}},
		{"cidr:2001:db8::/32", "", api.Target{Kind: "cidr", Cidr: "2001:db8::/32"}},
		{"cidr:[2001:db8::7]:53/udp", "cidr:2001:db8::7/128:53/udp", api.Target{Kind: "cidr", Cidr: "2001:db8::7/128"}},
		{"domain:*.Example.com.:443", "domain:*.example.com:443", api.Target{Kind: "domain", Domain: "*.example.com"}},
		{"ns:monitoring:9090", "namespace:monitoring:9090", api.Target{Kind: "namespace", Namespace: "monitoring"}},
		{"kind:namespace:42", "", api.Target{Kind: "namespace", Namespace: "42"}},
		{"namespace:42", "", api.Target{Team: "namespace"}},
		{"domain:80,53/udp", "", api.Target{Team: "domain"}},
		{"team:internet:80", "", api.Target{Team: "internet"}},
		{"all-teams:metrics", "", api.Target{Teams: "*"}},
		{"teams:*:80", "all-teams:80", api.Target{Teams: "*"}},
		{"kind:all-teams:80", "all-teams:80", api.Target{Teams: "*"}},
		{"teams:a.io/tier=web,env!=dev:9000-9100/udp,DNS/UDP", "teams:a.io/tier=web,env!=dev:9000-9100/udp,dns/udp", api.Target{Teams: "a.io/tier=web,env!=dev"}},
		{"teams:pci", "", api.Target{Teams: "pci"}},
		{"kind:teams:80", "", api.Target{Teams: "80"}},
		{"teams:80", "", api.Target{Team: "teams"}},
		{"team:teams:metrics", "", api.Target{Team: "teams"}},
		{"team:all-teams:80", "", api.Target{Team: "all-teams"}},
		{"namespace:metrics", "", api.Target{Kind: "namespace", Namespace: "metrics"}},
		{"namespace:80-90", "", api.Target{Kind: "namespace", Namespace: "80-90"}},
		{"team:namespace:80-90", "", api.Target{Team: "namespace"}},
		{"shop:80-80,8080-tcp,all/tcp", "shop:80,8080-tcp,all/tcp", api.Target{Team: "shop"}},
		{"internet/proxy:80", "", api.Target{Team: "internet", Service: "proxy"}},
	} {
		if c.printed == "" {
			c.printed = c.typed
		}
		for _, text := range []string{c.typed, c.printed} {
			if got, ports, err := ParseTarget(text); err != nil || got != c.want || Target(got, ports) != c.printed {
				t.Errorf("%s: got %+v, %v, written as %s", text, got, err, Target(got, ports))
			}
		}
	}
}

func TestABadTargetIsToldWhatToType(t *testing.T) {
	for text, want := range map[string]string{
		"api.example.com:443":                      "domain:api.example.com:443",
		"203.0.113.0/24":                           "cidr:203.0.113.0/24",
		"https://me:secret@example.com":            "a URL is not a target",
		"domain:https://me:secret@API.example.com": `type "api.example.com", and give "443" as the port`,
		"domain:203.0.113.7":                       "is an address",
		"cidr:2001:db8::7:443":                     "in brackets",
		"cidr:203.0.113.7/24":                      "ambiguous",
		"cidr:203.0.113.7:":                        "not a port",
		"internet:":                                "not a port",
		"internet:https":                           "not a port",
		"namespace:":                               "required",
		"kind:pod":                                 "not a kind of target",
	} {
		if _, _, err := ParseTarget(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestPortsAreReadAndWrittenBack(t *testing.T) {
	target, ports, err := ParseTarget("infra/dns:53,53/UDP, 9/sctp")
	if got := Target(target, ports); err != nil || got != "infra/dns:53,53/udp,9/sctp" {
		t.Errorf("got %s, %v", got, err)
	}
	stated, err := ParseStatedPorts("80:8080,53:5353/udp,54/udp:5454")
	want := []api.StatedPort{{Port: 80, Protocol: "TCP", TargetPort: 8080}, {Port: 53, Protocol: "UDP", TargetPort: 5353}, {Port: 54, Protocol: "UDP", TargetPort: 5454}}
	if diff := cmp.Diff(want, stated); err != nil || diff != "" {
		t.Error(err, diff)
	}
	for text, want := range map[string]string{"a/b:53/udp": "a/b", "[fd00::1]:53/udp": "fd00::1", "dns.infra.svc:53/udp": "dns.infra.svc"} {
		if host, port, err := ParseHostPort(text); err != nil || host != want || port != (api.Port{Port: 53, Protocol: "UDP"}) {
			t.Errorf("%s: got %s, %+v, %v", text, host, port, err)
		}
	}
}

func TestASlipIsRefusedAndNeverReadAsSomethingWider(t *testing.T) {
	for parser, texts := range map[*func(string) error]string{
		new(func(s string) error { _, err := ParseSource(s); return err }):             "shop/ /web shop//web a/b/c/d shop/.. shop/web:80 * Any 10.0.0 10.1.2.3/16 10.0.0.0/ namespace: kind: kind:team pod:x example.com teams: teams:a=b:80 all-teams:80 ns:a/ ns:a/web ns:a/x=1,x=2 ns:a/x!=1 ns:a/x=1,",
		new(func(s string) error { _, _, err := ParseTarget(s); return err }):          "pay/ pay/ledger: pay/ledger:80, pay/ledger:0 pay/ledger:65616 pay/ledger:90-80 pay/ledger:80- pay/ledger:-80 pay/ledger:1-2-3 pay/ledger:a_b pay/ledger:http/ pay:all teams: teams::80 teams:=:80 all-teams: pay/ledger:80/ pay/ledger:1/icmp :80",
		new(func(s string) error { _, _, err := ParseHostPort(s); return err }):        "pay/ledger fd00::1:80 [fd00::1] :80 pay/ledger:80,81 pay/ledger:80-81 pay/ledger:http",
		new(func(s string) error { _, err := ParseStatedPorts(s); return err }):        "80: :80 1:2:3 53/tcp:53/udp",
		new(func(s string) error { _, err := ParseExpiry(s, time.Now()); return err }): "7 0d -1h 1.5d d 2030-13-01 03/01/2030 2030-03-01T09:00 99999999999d",
	} {
		for text := range strings.FieldsSeq(texts) {
			if (*parser)(text) == nil {
				t.Errorf("%s was accepted", text)
			}
		}
	}
}

func TestExpiries(t *testing.T) {
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"never": "never", "90m": "in 90m", "7d": "in 7d", "2w": "in 14d", "2030-01-02": "in 12h", "2030-01-01T12:00:00+05:00": "5h ago",
	} {
		if at, err := ParseExpiry(text, now); err != nil || Relative(at, now) != want {
			t.Errorf("%s: got %s, %v", text, Relative(at, now), err)
		}
	}
}
