package feeds

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bulkhead-dev/bulkhead/internal/infra/hubble"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

const (
	// checkInterval is how often the nodes are asked for their state. A new stream starts with shorter pauses.
	checkInterval = 5 * time.Second
	checkTimeout  = 5 * time.Second
)

// Hubble says where Hubble Relay is, or one agent.
type Hubble struct {
	Address string
	TLS     TLS
}

type hubbleFollower struct {
	*follower
	Hubble
	nodes nodes
	// events counts those since the last check.
	events int
	// absent are the nodes that the log last named.
	absent []string
}

// Follow records Hubble's flows until ctx ends.
func (h Hubble) Follow(ctx context.Context, config Config) {
	f := &hubbleFollower{follower: newFollower(config, traffic.HubbleFeed, h.Address), Hubble: h}
	f.nodes = nodes{byName: map[string]*node{}, before: f.watchedUntil()}
	f.run(ctx, f.follow)
}

func (f *hubbleFollower) follow(ctx context.Context) error {
	secure, err := f.TLS()
	if err != nil {
		return err
	}
	client, err := hubble.New(f.Address, secure)
	if err != nil {
		return err
	}
	defer client.Close()
	f.nodes.own = f.Cluster()
	since := f.nodes.open(time.Now())
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return client.Follow(ctx, since, f.read) })
	group.Go(func() error { return f.keepChecking(ctx, client) })
	f.everyBatch(ctx, func() { f.flush(nil, f.nodes.takeGaps()) })
	err = group.Wait()
	f.flush(f.nodes.report(nil, time.Now()), f.nodes.takeGaps())
	return err
}

func (f *hubbleFollower) read(e hubble.Event) {
	now := time.Now()
	if e.Time.IsZero() {
		e.Time = now
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.events++
	switch {
	case e.Err != nil:
		f.afterRead(f.stream.Unreadable(e.Err, "", now), now)
	case e.Status != nil:
		f.nodes.status(*e.Status, e.Time, now)
	case e.Lost != nil:
		f.nodes.lost(f.nodes.get(e.Node), *e.Lost, e.Time)
	case e.Flow != nil:
		if n := f.nodes.get(e.Node); f.nodes.flow(n, e.Time, now) {
			f.afterRead(f.stream.ReadHubble(e.Flow, n.name, now), now)
		}
	}
}

// keepChecking also finds a connection that has died in silence. Hubble allows a gRPC ping only every five minutes.
func (f *hubbleFollower) keepChecking(ctx context.Context, client *hubble.Client) error {
	for pause := batchInterval; sleep(ctx, pause); pause = min(pause*3/2, checkInterval) {
		at := time.Now()
		checking, cancel := context.WithTimeout(ctx, checkTimeout)
		states, err := client.Nodes(checking)
		cancel()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := f.check(states, err, at); err != nil {
			return err
		}
	}
	return nil
}

// check returns an error if the stream must be opened again.
func (f *hubbleFollower) check(states []hubble.Node, unanswered error, at time.Time) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	events := f.events
	f.events = 0
	f.nodes.own = f.Cluster()
	switch {
	case unanswered == nil:
		f.flush(f.nodes.check(states, at), f.nodes.takeGaps())
	case events == 0 && !errors.Is(unanswered, errors.ErrUnsupported):
		return fmt.Errorf("no flow arrives, and the server does not tell its state: %w", unanswered)
	default:
		// One node that hangs keeps the relay from answering for any.
		f.flush(f.nodes.report(nil, at), f.nodes.takeGaps())
	}
	if silent := f.nodes.matching(func(n *node) bool { return !n.silentSince.IsZero() && at.Sub(n.silentSince) > maxSilence }); len(silent) > 0 {
		return fmt.Errorf("node %s has flows that do not arrive: if this goes on, check its clock", silent[0])
	}
	f.showState()
	return nil
}

func (f *hubbleFollower) showState() {
	absent := f.nodes.matching(func(n *node) bool { return n.from.IsZero() })
	switch local := f.nodes.matching(func(*node) bool { return true }); {
	case f.nodes.ambiguous():
		f.setDown(errors.New("the relay has nodes of several clusters, and the ConfigMap cilium-config does not tell which this is: no node counts as watched"))
		return
	case len(local) == 0 && len(f.nodes.byName) > 0:
		f.setDown(fmt.Errorf("none of its nodes is in this cluster, which Cilium calls %s", f.nodes.own))
		return
	case len(absent) > 0 && len(absent) == len(local):
		f.setDown(errors.New("the relay reaches no node"))
		return
	}
	f.setUp()
	const maxNamed = 10
	switch {
	case slices.Equal(absent, f.absent):
	case len(absent) == 0:
		f.Log.Info("all of the relay's nodes are watched again")
	default:
		f.Log.Warn("some nodes are not watched", "count", len(absent), "nodes", absent[:min(len(absent), maxNamed)])
	}
	f.absent = absent
}
