// Package kube is the server's client of the Kubernetes API. It keeps the facts current and
// carries out single writes, for whatever kinds the registry lists. It decides nothing.
package kube

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/bulkhead-dev/bulkhead/internal/base/fairqueue"
	"github.com/bulkhead-dev/bulkhead/internal/base/lookup"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// requestTimeout is a little over the longest that an admission webhook takes by default.
const requestTimeout = 12 * time.Second

// recentAge is how long callers share an answer that pages poll for.
const recentAge = 2 * time.Second

func newRecent[V any]() *lookup.Cache[V] {
	return lookup.New(lookup.Options[V]{MaxBytes: 64 << 10, Size: func(V) int { return 4 << 10 }, MaxAge: recentAge})
}

// Cluster is safe for concurrent use.
type Cluster struct {
	view.Setup

	client kubernetes.Interface
	// leases has a rate limiter of its own, so that a rollout cannot starve the election.
	leases kubernetes.Interface
	// lookups has one too, for the reads that tenants can cause. Namespaces share it through lookupQueue.
	lookups     kubernetes.Interface
	lookupQueue *fairqueue.Queue
	// refreshQueue is apart, since writes wait for it and its reads are short.
	refreshQueue *fairqueue.Queue
	events       chan event
	username     atomic.Pointer[string]

	// These hold answers for recentAge. Counting rediscoveries gives each a new key.
	probes        *lookup.Cache[probeResult]
	callbacks     *lookup.Cache[[]facts.Backend]
	discovered    *lookup.Cache[facts.Discovery]
	rediscoveries atomic.Int64

	cache        facts.Cache
	availability *facts.Store
	inventory    inventory
	listener     atomic.Pointer[Listener]

	registry  kinds.Registry
	resources map[*kinds.Kind]*resource
	// feeds has every feed, and readers those that need no Part, and the parts.
	feeds   []*feed
	readers []reader
	parts   map[*kinds.Part]*part
	// swept tells the parts in the background that a sweep has begun.
	swept chan struct{}
	// sources is nil where bundles are switched off.
	sources *sources
}

// Options says how to use a cluster.
type Options struct {
	view.Setup
	// QPS limits requests a second.
	QPS float32
	// Kinds is kinds.All() if it is nil.
	Kinds kinds.Registry
}

// Listener hears of changes, once the facts have them. Its functions must not block.
type Listener struct {
	OnObject func(plan.Observed)
	// OnAvailability is called when a part becomes available or unavailable. Background is set for
	// the admin tier and other plugins' policies.
	OnAvailability func(background bool)
}

// New prepares the clients without contacting the cluster.
func New(config *rest.Config, o Options) (*Cluster, error) {
	c := &Cluster{
		Setup: o.Setup, lookupQueue: fairqueue.New(32, 4), refreshQueue: fairqueue.New(32, 4), events: make(chan event, eventBacklog),
		registry: o.Kinds, resources: map[*kinds.Kind]*resource{}, parts: map[*kinds.Part]*part{}, swept: make(chan struct{}, 1),
		probes: newRecent[probeResult](), callbacks: newRecent[[]facts.Backend](), discovered: newRecent[facts.Discovery](),
	}
	if c.registry == nil {
		c.registry = kinds.All()
	}
	c.Listen(Listener{OnObject: func(plan.Observed) {}, OnAvailability: func(bool) {}})
	parts := facts.SlotOf(func(f *facts.Facts) *facts.Table[facts.Availability] { return &f.Parts })
	c.availability = c.cache.NewStore(parts, func(_, _ any) {})
	if err := c.connect(config, o.QPS); err != nil {
		return nil, fmt.Errorf("make a Kubernetes client: %w", err)
	}
	return c, nil
}

func (c *Cluster) connect(config *rest.Config, qps float32) error {
	config = rest.CopyConfig(config)
	config.ContentType = runtime.ContentTypeProtobuf
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	config.QPS, config.Burst = qps, int(2*qps)+1
	config.UserAgent = "bulkhead"
	transport, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	c.client, err = kubernetes.NewForConfigAndClient(config, transport)
	if err != nil {
		return err
	}
	c.lookups, err = kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	leaseConfig := rest.CopyConfig(config)
	leaseConfig.Timeout = 4 * time.Second
	c.leases, err = kubernetes.NewForConfig(leaseConfig)
	if err != nil {
		return err
	}
	lookupConfig := rest.CopyConfig(config)
	lookupConfig.RateLimiter = c.lookups.CoreV1().RESTClient().GetRateLimiter()
	config.RateLimiter = c.client.CoreV1().RESTClient().GetRateLimiter()
	for _, kind := range c.registry {
		if err := c.addKind(config, lookupConfig, transport, kind); err != nil {
			return err
		}
	}
	return c.inventory.connect(lookupConfig, transport, func(before, after any) {
		c.listener.Load().OnObject(plan.Observed{Role: kinds.PodTemplates, Before: before, After: after})
	})
}

func (c *Cluster) addKind(config, lookupConfig *rest.Config, transport *http.Client, kind *kinds.Kind) error {
	r, err := newResource(config, transport, kind)
	if err != nil {
		return err
	}
	r.forLookups, err = newResource(lookupConfig, transport, kind)
	if err != nil {
		return err
	}
	r.forLookups.forLookups = r.forLookups
	c.resources[kind] = r
	for _, w := range kind.Watches {
		if w.Enabled == nil || w.Enabled(c.Setup) {
			c.addFeed(r, w)
		}
	}
	return nil
}

func (c *Cluster) addFeed(r *resource, w kinds.Watch) {
	f := &feed{Watch: w, resource: r, listing: semaphore.NewWeighted(1)}
	f.store = c.cache.NewStore(w.Slot, func(before, after any) {
		c.listener.Load().OnObject(plan.Observed{Role: w.Role, Before: before, After: after})
	})
	if inBackground(w) {
		f.resource = r.forLookups
	}
	if w.Only != nil {
		f.namespace, f.name = w.Only(c.Setup)
	}
	group := &c.readers
	if w.Part != nil {
		f.part = c.partOf(w)
		group = &f.part.readers
	}
	if w.Role != kinds.BundleSources {
		r.feeds = append(r.feeds, f)
		c.feeds = append(c.feeds, f)
		*group = append(*group, f)
		return
	}
	if c.sources == nil {
		c.sources = &sources{changed: make(chan struct{}, 1)}
		*group = append(*group, c.sources)
	}
	if r.kind.Kind == "Secret" {
		c.sources.secrets = f
	} else {
		c.sources.configMaps = f
	}
}

func (c *Cluster) partOf(w kinds.Watch) *part {
	p := c.parts[w.Part]
	if p == nil {
		p = &part{Part: w.Part, cluster: c, background: inBackground(w), changed: make(chan struct{})}
		c.parts[w.Part] = p
		if !p.background {
			c.readers = append(c.readers, p)
		}
	}
	return p
}

// Facts returns a snapshot of what is known of the cluster. Take a new one after a refresh.
func (c *Cluster) Facts() *facts.Facts { return c.cache.Snapshot() }

// Listen sets who hears of changes from now on.
func (c *Cluster) Listen(l Listener) { c.listener.Store(&l) }
