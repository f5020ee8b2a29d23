package traffic

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// call is between workloads such as "shop/web". A namespace's team is the part before a dash, and Services lead to 8080.
func call(from, to string, port int) Connection {
	end := func(text string) End {
		namespace, name, _ := strings.Cut(text, "/")
		return End{Kind: Pods, Namespace: namespace, Name: name}
	}
	return Connection{Source: end(from), Target: end(to), Port: records.Port{Port: int32(port), Protocol: "TCP"}}
}

func charge(c Connection) Charge {
	team := func(namespace string) string { return strings.Split(namespace, "-")[0] }
	return ChargeOf(c, team, func(_ string, p records.Port) bool { return p.Port == 8080 })
}

func TestAFloodLeavesRoomForRealTraffic(t *testing.T) {
	const room = 20_000
	for name, c := range map[string]struct {
		flood func(i int) Connection
		most  int
		own   Connection
	}{
		"every port of one target": {
			func(i int) Connection { return call("shop/web", "pay/ledger", 10_000+i%55_000) }, MaxPortsPerPair, call("shop/web", "pay/ledger", 8080),
		},
		"some ports of every target": {
			func(i int) Connection { return call("shop/web", fmt.Sprint("pay/t", i/50), 1+i%50) }, room / 8, call("shop/web", "pay/ledger", 8080),
		},
		"refusals from many workloads": {
			func(i int) Connection {
				c := call(fmt.Sprint("shop/w", i), "pay/ledger", 22)
				c.Denied = true
				return c
			}, room / 8, call("shop/web", "pay/ledger", 9090),
		},
		"the internet": {
			func(i int) Connection {
				c := call("", "shop/web", 8080)
				c.Source = End{Kind: Address, Address: netip.AddrFrom4([4]byte{10, byte(i >> 16), byte(i >> 8), byte(i)})}
				return c
			}, room / 8, call("shop/web", "pay/ledger", 9090),
		},
		"a team with many namespaces": {
			func(i int) Connection { return call(fmt.Sprint("shop-", i, "/web"), "pay/ledger", 8080) }, room / 2, call("search/query", "shop/web", 8080),
		},
	} {
		quota, taken := NewQuota(room), 0
		for i := range room * 2 / 3 {
			if quota.Take(charge(c.flood(i))) {
				taken++
			}
		}
		if taken == 0 || taken > c.most {
			t.Errorf("%s: it takes the room of %d connections", name, taken)
		}
		if !quota.Take(charge(c.own)) || !quota.Take(charge(call("search/query", "pay/ledger", 5432))) {
			t.Errorf("%s: there is no room for a real call", name)
		}
	}
}

func TestTheQuotaIsNeverExceededAndCanBeGivenBack(t *testing.T) {
	quota := NewQuota(100)
	var taken []Charge
	for i := range 1_000 {
		if c := charge(call(fmt.Sprint("t", i, "/web"), "pay/ledger", 9090)); quota.Take(c) {
			taken = append(taken, c)
		}
	}
	if len(taken) != 100 {
		t.Fatalf("%d fit into 100", len(taken))
	}
	for _, c := range taken {
		quota.Release(c)
	}
	if quota.free != 100 || len(quota.used)+len(quota.ports) > 0 {
		t.Errorf("left over: %+v", quota)
	}
}
