package resolve_test

import (
	"testing"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/resolve"
)

func TestAPacketThatWasForwardedAndThenDroppedDidNotPass(t *testing.T) {
	w := modeltest.New()
	w.AddServiceSpec("pay", "ledger", "selector: {app: ledger}, clusterIPs: [10.96.0.20], ports: [{port: 80, targetPort: 9080}]")
	at := func(seconds float64) time.Time { return w.Now.Add(time.Duration(seconds * float64(time.Second))) }
	call := func(changes ...func(*traffic.Flow)) traffic.Flow {
		return logged("shop/checkout", "pay/ledger", 9080, changes...)
	}
	dialled := func(target string) traffic.Flow {
		return call(func(f *traffic.Flow) { f.Target, f.Port.Port, f.Dialled = end(target), 80, true })
	}
	refusals := resolve.NewRefusals(w.View)
	refusal := traffic.LiveFlow{Flow: call(func(f *traffic.Flow) { f.Denied, f.LastSeen = true, at(20) }), FirstSeen: at(10)}
	refusals.Add(refusal)
	var never time.Time
	for _, tc := range []struct {
		name              string
		flow              traffic.Flow
		first, last, want time.Time
	}{
		{"both nodes report the packet", call(), at(10), at(20), never},
		{"the sender's clock is ahead", call(), at(10.1), at(20.1), never},
		{"the sender's clock is behind", call(), at(9.9), at(19.9), never},
		{"only the sender knows the Service", call(func(f *traffic.Flow) { f.Service = "ledger" }), at(10), at(20), never},
		{"the nodes name the workload differently", call(func(f *traffic.Flow) { f.Source.Name = "checkout-v2" }), at(10), at(20), never},
		{"the sender has no labels", call(func(f *traffic.Flow) { f.Source.Labels = nil }), at(10), at(20), never},
		{"it was seen on its way to the Service", dialled("pay/ledger"), at(10), at(20), never},
		{"or to the Service's address", dialled("10.96.0.20"), at(10), at(20), never},
		{"it passed after an approval", call(), at(10), at(21), at(21)},
		{"it passed before the first refusal", call(), at(1), at(9), at(9)},
		{"it passed at first, and is refused by now", call(), at(1), at(20), at(1)},
		{"another port", logged("shop/checkout", "pay/ledger", 9090), at(10), at(20), at(20)},
		{"another caller", logged("shop/cart", "pay/ledger", 9080), at(10), at(20), at(20)},
		{"another target", logged("shop/checkout", "pay/worker", 9080), at(10), at(20), at(20)},
		{"the refusal itself", refusal.Flow, at(10), at(20), never},
	} {
		t.Run(tc.name, func(t *testing.T) {
			tc.flow.LastSeen = tc.last
			if got := refusals.LastPassed(traffic.LiveFlow{Flow: tc.flow, FirstSeen: tc.first}); !got.Equal(tc.want) {
				t.Errorf("it last passed at %v, want %v", got, tc.want)
			}
			if got, want := refusals.Passed(tc.flow), tc.want.Equal(tc.last); got != want {
				t.Errorf("passed is %v, want %v", got, want)
			}
		})
	}
	if !refusals.Passed(typed("shop/checkout", "pay/ledger", 80)) {
		t.Error("a refusal contradicts a row that has no time")
	}
}
