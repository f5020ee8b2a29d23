package packets

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/bulkhead-dev/bulkhead/test/packets/lab"
)

// claim says whether a host reaches a port of another, over TCP and UDP alike.
type claim struct {
	from, to *lab.Host
	// pod is the target, if that is one. caller is the source, if the claim is about its egress.
	pod, caller *lab.Pod
	port        uint16
	// dial is the target's own address, or a Service's that leads to it.
	dial netip.AddrPort
	// With a resolver, each probe first looks the name up there. If that is also what it dials, the lookup is all.
	resolver netip.AddrPort
	name     string
	allowed  bool
	// bothClosed says that the source may reach no other pod, and that no other pod may reach the target.
	bothClosed bool
}

func reachesIf(allowed bool, from *lab.Host, to *lab.Pod, port uint16) claim {
	return claim{from: from, to: to.Host, pod: to, port: port, dial: netip.AddrPortFrom(to.Address, port), allowed: allowed}
}

func reaches(from *lab.Host, to *lab.Pod, port uint16) claim { return reachesIf(true, from, to, port) }
func blocked(from *lab.Host, to *lab.Pod, port uint16) claim { return reachesIf(false, from, to, port) }

func (c claim) via(address netip.AddrPort) claim {
	c.dial = address
	return c
}

// protocols leaves out UDP for the API server.
func (c claim) protocols() []corev1.Protocol {
	if c.to == cluster.ControlPlane {
		return []corev1.Protocol{corev1.ProtocolTCP}
	}
	return protocols
}

// nodes returns those whose enforcers decide the claim, the caller's first.
func (c claim) nodes() (nodes []*lab.Node) {
	for _, pod := range []*lab.Pod{c.caller, c.pod} {
		if pod != nil {
			nodes = append(nodes, pod.Spec.Node)
		}
	}
	return nodes
}

// errWrong marks a clear answer that is the opposite of the claim, as opposed to a broken probe.
var errWrong = errors.New("wrong answer")

// Where a blocked packet gets no reply, a probe waits long for an answer that it needs, and briefly for one that it
// does not. The kernel delivers a packet while it is being sent, so a busy machine cannot fail a test that way.
const (
	longWait  = 5 * time.Second
	briefWait = 100 * time.Millisecond
)

// dial returns the name of whoever answered, or "".
func dial(from *lab.Host, protocol corev1.Protocol, to netip.AddrPort, needed bool) (string, error) {
	if !cluster.Plugin.Drops {
		return from.Probe(protocol, to)
	}
	return from.ProbeFor(waitFor(needed), protocol, to)
}

func waitFor(needed bool) time.Duration {
	if needed || !cluster.Plugin.Drops {
		return longWait
	}
	return briefWait
}

// inParallel returns the errors of all calls.
func inParallel[T any](items []T, do func(T) error) error {
	errs := make([]error, len(items))
	var running sync.WaitGroup
	for i, item := range items {
		running.Go(func() { errs[i] = do(item) })
	}
	running.Wait()
	return errors.Join(errs...)
}

func (c claim) probe(protocol corev1.Protocol) error { return c.try(protocol, c.allowed) }

// answer is dial for the claim's kind of target.
func (c claim) answer(protocol corev1.Protocol, patiently bool) (string, error) {
	switch {
	case c.dial == c.resolver:
		address, err := c.from.Lookup(waitFor(patiently), protocol, c.resolver, c.name)
		if !address.IsValid() {
			return "", err
		}
		return c.to.Name, nil
	case c.to == cluster.ControlPlane:
		// The API server answers plain HTTP with a complaint.
		reply, err := c.from.Ask(waitFor(patiently), protocol, c.dial, []byte("GET / HTTP/1.0\r\n\r\n"))
		if !strings.Contains(reply, "HTTPS server") {
			return reply, err
		}
		return c.to.Name, nil
	case c.resolver.IsValid():
		switch address, err := c.from.Lookup(longWait, protocol, c.resolver, c.name); {
		case err != nil:
			return "", err
		case address != c.dial.Addr():
			return "", fmt.Errorf("%w: %s could not look up %s over %s", errWrong, c.from.Name, c.name, protocol)
		}
	}
	return dial(c.from, protocol, c.dial, patiently)
}

func (c claim) try(protocol corev1.Protocol, patiently bool) error {
	answer, err := c.answer(protocol, patiently)
	switch {
	case err != nil:
		return err
	case answer != "" && answer != c.to.Name:
		return fmt.Errorf("%s answered at %s in place of %s", answer, c.dial, c.to.Name)
	case c.allowed == (answer != ""):
		return nil
	}
	verdict := "reached"
	if c.allowed {
		verdict = "was blocked from"
	}
	return fmt.Errorf("%w: %s %s %s on %d/%s (dialled as %s)", errWrong, c.from.Name, verdict, c.to.Name, c.port, protocol, c.dial)
}

// withControls adds the claims which prove that a policy blocked the connection: the port answers the pod's own
// node, which no policy stops, and the source reaches another pod on that node. A restricted source reaches no
// such pod, so there the control is that a pod without policies gets an answer to the same call.
func (c claim) withControls() []claim {
	if c.allowed {
		return []claim{c}
	}
	if c.bothClosed {
		// The source's own network works if its node gets an answer from it.
		return []claim{c, reaches(c.pod.Spec.Node.Host, c.pod, c.port), reaches(c.caller.Spec.Node.Host, c.caller, 80)}
	}
	if c.caller != nil {
		control := c
		control.from, control.caller, control.allowed = controlPods[c.caller.Spec.Node].Host, nil, true
		if c.dial != c.resolver {
			// Its lookup could teach the plugin an address.
			control.resolver, control.name = netip.AddrPort{}, ""
		}
		return []claim{c, control}
	}
	node := c.pod.Spec.Node
	return []claim{c, reaches(node.Host, c.pod, c.port), reaches(c.from, controlPods[node], 80)}
}

func (s *scene) check(claims []claim, onlyTry bool) error {
	if err := cluster.Settle(s.ctx); err != nil {
		return err
	}
	var all []claim
	for _, stated := range claims {
		for _, c := range stated.withControls() {
			if !slices.Contains(all, c) {
				all = append(all, c)
			}
		}
	}
	return inParallel(all, func(c claim) error {
		return inParallel(c.protocols(), func(protocol corev1.Protocol) error { return c.try(protocol, c.allowed && onlyTry) })
	})
}

// expect gives the claims one try, once the nodes enforce what the API server holds.
func (s *scene) expect(claims ...claim) {
	s.Helper()
	s.must(s.check(claims, true))
}

// eventually is expect after a change that Bulkhead has to notice by itself.
func (s *scene) eventually(claims ...claim) {
	s.Helper()
	s.must(lab.Await(s.ctx, func() error { return s.check(claims, false) }))
}
