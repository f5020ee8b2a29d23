package notation

import (
	"reflect"
	"slices"
	"testing"
	"time"
)

func FuzzWhatIsPrintedReadsBackTheSame(f *testing.F) {
	for _, s := range []string{"any", "team:nodes", "ns:shop", "shop/web/cart:80,53/udp", "2001:db8::/32", "192.0.2.7", "80,3868/SCTP", "cidr:[2001:db8::7]:443", "domain:*.Example.com.:443", "kind:ns:80", "team:internet:80", "teams:a in (b):http,1-9", "ns:a/b=c", "team:ns:http"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if source, err := ParseSource(s); err == nil {
			if again, err := ParseSource(Source(source)); err != nil || !reflect.DeepEqual(again, source) {
				t.Errorf("the source %+v reads back as %+v, %v", source, again, err)
			}
		}
		if target, ports, err := ParseTarget(s); err == nil {
			again, portsAgain, err := ParseTarget(Target(target, ports))
			if err != nil || !reflect.DeepEqual(again, target) || !slices.Equal(portsAgain, ports) {
				t.Errorf("the target %+v %v reads back as %+v %v, %v", target, ports, again, portsAgain, err)
			}
		}
		if ports, err := ParsePorts(s); err == nil {
			if again, err := ParsePorts(Ports(ports)); err != nil || len(ports) == 0 || !slices.Equal(again, ports) {
				t.Errorf("the ports %v read back as %v, %v", ports, again, err)
			}
		}
	})
}

func FuzzASelectorReadsBackTheSame(f *testing.F) {
	f.Add("env=prod,tier notin (edge, core),!old,team")
	f.Add("\x00") // Kubernetes' parser stops at a NUL, and what is left selects everything.
	f.Fuzz(func(t *testing.T, s string) {
		selector, err := ParseSelector(s)
		if err != nil || s == "*" {
			return
		}
		printed := Selector(selector)
		again, err := ParseSelector(printed)
		if err != nil || len(again.MatchLabels) != len(selector.MatchLabels) || len(again.MatchExpressions) != len(selector.MatchExpressions) {
			t.Errorf("%+v is printed as %q, which reads back as %+v, %v", selector, printed, again, err)
		}
	})
}

func FuzzStatedPortsAndExpiriesAreInRange(f *testing.F) {
	for _, s := range []string{"80:8080,53:5353/udp", "2w", "1h30m", "2030-03-01T09:00:00+01:00"} {
		f.Add(s)
	}
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, s string) {
		ports, _ := ParseStatedPorts(s)
		for _, p := range ports {
			if p.Port < 1 || p.Port > 65535 || p.TargetPort < 0 || p.TargetPort > 65535 || !slices.Contains([]string{"TCP", "UDP", "SCTP"}, p.Protocol) {
				t.Errorf("got %+v", p)
			}
		}
		expiry, err := ParseExpiry(s, now)
		if err != nil || s == "never" {
			return
		}
		isDate := len(s) >= len(time.DateOnly) && s[4] == '-'
		if at, err := expiry.Get(); err != nil || !isDate && !at.After(now) {
			t.Errorf("got %v, %v", at, err)
		}
	})
}
