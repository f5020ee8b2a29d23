package bench

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/bulkhead-dev/bulkhead/test/harness"
)

const (
	samples = 300
	// pause keeps one sample's side effects, such as an Event, out of the next.
	pause = 10 * time.Millisecond
)

func opened(p *policy) bool { return len(p.Spec.Ingress[0].From) == 0 }

func (s *scene) watch(ctx context.Context) watch.Interface {
	client := s.bare.NetworkingV1().NetworkPolicies("")
	now, err := client.List(ctx, metav1.ListOptions{Limit: 1})
	require.NoError(s.T, err)
	w, err := client.Watch(ctx, metav1.ListOptions{ResourceVersion: now.ResourceVersion})
	require.NoError(s.T, err)
	return w
}

// tamper opens or deletes policies one after another. It returns the times from an
// observer seeing each edit to its seeing the repair, and the times of the edits themselves.
func (s *scene) tamper() (repairs, writes []time.Duration) {
	type observation struct {
		*policy
		damaged bool
		at      time.Time
	}
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	w := s.watch(ctx)
	seen := make(chan observation, 100_000)
	go func() {
		defer close(seen)
		for event := range w.ResultChan() {
			if p, ok := event.Object.(*policy); ok {
				seen <- observation{p, event.Type == watch.Deleted || opened(p), time.Now()}
			}
		}
	}()
	for i := range samples {
		p := s.wanted[i*7%s.teams][0]
		next := func(damaged bool) time.Time {
			for event := range seen {
				if event.Namespace == p.Namespace && event.Name == p.Name && event.damaged == damaged {
					return event.at
				}
			}
			require.FailNow(s.T, "the watch ended")
			return time.Time{}
		}
		client := s.bare.NetworkingV1().NetworkPolicies(p.Namespace)
		start := time.Now()
		var err error
		p.Spec.Ingress = []networkingv1.NetworkPolicyIngressRule{{}}
		if i%2 == 0 {
			_, err = client.Update(ctx, &p, metav1.UpdateOptions{})
		} else {
			err = client.Delete(ctx, p.Name, metav1.DeleteOptions{})
		}
		writes = append(writes, time.Since(start))
		require.NoError(s.T, err)
		damaged := next(true)
		repairs = append(repairs, next(false).Sub(damaged))
		time.Sleep(pause)
	}
	return repairs, writes
}

// repairs compares Bulkhead with a loop that only watches and rewrites.
func (s *scene) repairs() (bulkhead, floor time.Duration) {
	s.bulkhead.Stop()
	wanted := map[string]policy{}
	for _, policies := range s.wanted {
		wanted[policies[0].Namespace] = policies[0]
	}
	ctx, cancel := context.WithCancel(s.ctx)
	var loop sync.WaitGroup
	w := s.watch(ctx)
	loop.Go(func() {
		for event := range w.ResultChan() {
			live, ok := event.Object.(*policy)
			if !ok {
				continue
			}
			want := wanted[live.Namespace]
			client := s.bare.NetworkingV1().NetworkPolicies(live.Namespace)
			if event.Type == watch.Deleted {
				_, _ = client.Create(ctx, &want, metav1.CreateOptions{})
			} else if opened(live) {
				want.ResourceVersion = live.ResourceVersion
				_, _ = client.Update(ctx, &want, metav1.UpdateOptions{})
			}
		}
	})
	floors, _ := s.tamper()
	cancel()
	loop.Wait()

	s.serve()
	owns, _ := s.tamper()
	return percentile(owns, 50), percentile(floors, 50)
}

// repairsDuringRollout keeps every namespace's isolation policy being rewritten meanwhile.
func (s *scene) repairsDuringRollout() (repair, write time.Duration) {
	defer s.keepRollingOut()()
	repairs, writes := s.tamper()
	return percentile(repairs, 99), percentile(writes, 99)
}

func (s *scene) keepRollingOut() (stop func()) {
	ctx, cancel := context.WithCancel(s.ctx)
	var load sync.WaitGroup
	load.Go(func() {
		for ctx.Err() == nil {
			s.call(http.MethodPatch, "/network/settings?wait=true", `{"platform_namespaces": ["kube-system"]}`)
			s.call(http.MethodPatch, "/network/settings?wait=true", `{"platform_namespaces": null}`)
		}
	})
	return func() {
		cancel()
		load.Wait()
	}
}

// newExceptions alternates a request that waits for its policy with a bare create of one.
func (s *scene) newExceptions() (bulkhead, bare time.Duration) {
	var owns, bares []time.Duration
	for i := range samples {
		owns = append(owns, s.call(http.MethodPost, "/network/exceptions?wait=true",
			fmt.Sprintf(`{"source": {"kind": "team", "team": %q}, "target": {"team": %q, "service": "api"}}`, s.team(i+2+i/s.teams), s.team(i))))
		time.Sleep(pause)
		p := s.wanted[i%s.teams][0]
		p.Name = fmt.Sprint("bare-", i)
		p.Labels = nil
		start := time.Now()
		_, err := s.bare.NetworkingV1().NetworkPolicies(p.Namespace).Create(s.ctx, &p, metav1.CreateOptions{})
		bares = append(bares, time.Since(start))
		require.NoError(s.T, err)
		time.Sleep(pause)
	}
	return percentile(owns, 50), percentile(bares, 50)
}

// lists includes searches and filters that match nothing, and so read everything.
func (s *scene) lists(token, team string) (slowestFirst []string, p99 map[string]time.Duration) {
	p99 = map[string]time.Duration{}
	paths := []string{
		"/teams", "/teams?q=nothing", "/directory/teams?q=nothing",
		"/teams/" + team + "/services", "/teams/" + team + "/members", "/teams/" + team + "/policies", "/directory/teams/" + team + "/services",
		"/network/exceptions", "/network/exceptions?q=nothing", "/network/exceptions?team=" + team, "/network/exceptions?status=dormant",
		"/network/matrix", "/network/matrix?team=" + team, "/audit", "/audit?team=" + team, "/audit?kind=member", "/tokens",
		"/network/findings", "/network/findings?team=" + team, "/network/findings?grouped=true", "/network/findings?q=nothing",
	}
	if token == harness.AdminToken {
		paths = append(paths, "/namespaces", "/namespaces?state=retired", "/namespaces?q=nothing")
	}
	for _, p := range paths {
		times := make([]time.Duration, 101)
		for i := range times {
			times[i] = s.callAs(token, http.MethodGet, p, "")
			if token != harness.AdminToken {
				time.Sleep(pause) // A member's rate is limited.
			}
		}
		p99[p] = percentile(times, 99)
	}
	return slices.SortedFunc(maps.Keys(p99), func(a, b string) int { return cmp.Compare(p99[b], p99[a]) }), p99
}

// checks asks about allowed and blocked connections in turn.
func (s *scene) checks() string {
	times := make([]time.Duration, samples)
	for i := range times {
		times[i] = s.call(http.MethodPost, "/network/check", fmt.Sprintf(`{"source": "%s/web", "target": "%s/web", "port": 80}`, s.team(i+1+i%2*7), s.team(i)))
	}
	return short(percentile(times, 50)) + ", " + short(percentile(times, 99))
}

func (s *scene) sweep() time.Duration {
	var times []time.Duration
	for range 5 {
		times = append(times, s.call(http.MethodPost, "/network/sync", ""))
	}
	return percentile(times, 50)
}

// idleRequests counts through the recording proxy, which no timed figure goes through.
func (s *scene) idleRequests() (lists, writes int) {
	s.bulkhead.Stop()
	s.bulkhead = s.Serve()
	s.bulkhead.Proxy.Requests()
	s.call(http.MethodPost, "/network/sync", "")
	requests := slices.DeleteFunc(s.bulkhead.Proxy.Requests(), func(r harness.Request) bool {
		return r.Watch || strings.Contains(r.Path, "/leases/") || r.Method == http.MethodGet && strings.Contains(r.Path, "/configmaps/")
	})
	for _, r := range requests {
		if r.Method == http.MethodGet {
			lists++
		}
	}
	return lists, len(requests) - lists
}
