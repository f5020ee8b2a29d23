package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/bulkhead-dev/bulkhead/internal/base/lookup"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
)

// watchTime is how long one watch of the inventory lasts. No sweep lists it, so this is what corrects a stalled watch.
const watchTime = time.Minute

// ErrStillReading says that the first list of a kind has not finished.
var ErrStillReading = errors.New("still reading")

// definitionsPage is small, since one CustomResourceDefinition can take a megabyte.
const definitionsPage = 10

// inventory follows every pod, Ingress and conversion webhook, so that no request has to list them.
type inventory struct {
	pods        followed[facts.PackedPod]
	ingresses   followed[facts.Ingress]
	classes     followed[facts.Class]
	conversions followed[facts.Backend]
	// onHost and inMesh find those pods, once for each change to them.
	onHost, inMesh atomic.Pointer[func() []*facts.Pod]
	// gateways holds an answer for recentAge.
	gateways *lookup.Cache[facts.Gateways]
}

// connect takes a function that hears of each change to a pod, and with two nils of each new list of them.
func (in *inventory) connect(config *rest.Config, transport *http.Client, onPod func(before, after any)) error {
	in.gateways = newRecent[facts.Gateways]()
	onHostChange := in.remember(&in.onHost, facts.Pods.OnHost, (*facts.PackedPod).UsesHost)
	inMeshChange := in.remember(&in.inMesh, facts.Pods.InMesh, (*facts.PackedPod).NamesMesh)
	ignore := func(_, _ any) {}
	err := errors.Join(
		in.pods.connect(config, transport, kinds.Pods(), func(before, after any) {
			onHostChange(before, after)
			inMeshChange(before, after)
			if !in.pods.reading() {
				onPod(before, after)
			}
		}),
		in.ingresses.connect(config, transport, kinds.Ingresses(), ignore),
		in.classes.connect(config, transport, kinds.IngressClasses(), ignore),
		in.conversions.connect(config, transport, kinds.Definitions(), ignore),
	)
	in.pods.onList = func() { onPod(nil, nil) }
	in.conversions.feed.limit = definitionsPage
	return err
}

// remember keeps the result of a search of the pods. The function that it returns drops it when a pod of interest changes.
func (in *inventory) remember(into *atomic.Pointer[func() []*facts.Pod], search func(facts.Pods) []*facts.Pod, matters func(*facts.PackedPod) bool) func(before, after any) {
	forget := func() { into.Store(new(sync.OnceValue(func() []*facts.Pod { return search(in.Pods()) }))) }
	forget()
	ofInterest := func(value any) bool {
		pod, exists := value.(*facts.PackedPod)
		return exists && matters(pod)
	}
	return func(before, after any) {
		if ofInterest(before) || ofInterest(after) {
			forget()
		}
	}
}

func (in *inventory) run(ctx context.Context) {
	var group sync.WaitGroup
	for _, run := range []func(context.Context){in.pods.run, in.ingresses.run, in.classes.run, in.conversions.run} {
		group.Go(func() { run(ctx) })
	}
	group.Wait()
}

func (in *inventory) Pods() facts.Pods { return facts.Pods{Table: in.pods.table.Snapshot()} }

// followed is a feed that knows whether it is current.
type followed[T any] struct {
	feed  feed
	table *facts.Standalone[T]
	// failure points to why the table is not current, or to nil.
	failure      atomic.Pointer[error]
	stillReading error
	// listed says that a list has succeeded, and onList, which may be nil, hears of each.
	listed atomic.Bool
	onList func()
	// beforeList, which may be nil, hears of each attempt.
	beforeList func()
}

func (f *followed[T]) connect(config *rest.Config, transport *http.Client, kind *kinds.Kind, onChange func(before, after any)) error {
	r, err := newResource(config, transport, kind)
	f.table = facts.NewStandalone[T](onChange)
	f.feed = feed{Watch: kind.Watches[0], resource: r, store: f.table.Store, listing: semaphore.NewWeighted(1)}
	f.stillReading = fmt.Errorf("%w the cluster's %s", ErrStillReading, kind.Resource)
	f.failure.Store(&f.stillReading)
	return err
}

func (f *followed[T]) reading() bool { return f.failure.Load() == &f.stillReading }

func (f *followed[T]) current() bool { return *f.failure.Load() == nil }

// await waits for the first list until ctx ends, and returns why the table is not current, or nil.
func (f *followed[T]) await(ctx context.Context) error {
	_ = wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) { return !f.reading(), nil })
	return *f.failure.Load()
}

func (f *followed[T]) run(ctx context.Context) { f.feed.reflect(ctx, f.list, f.watch) }

func (f *followed[T]) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	if f.current() {
		// The watch has fallen too far behind to go on.
		f.failure.Store(&f.stillReading)
	}
	if f.beforeList != nil {
		f.beforeList()
	}
	list, err := f.feed.listAll(ctx, options)
	if err != nil || f.reading() {
		f.failure.Store(&err)
	}
	if err == nil {
		f.listed.Store(true)
	}
	if err == nil && f.onList != nil {
		f.onList()
	}
	return list, err
}

func (f *followed[T]) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.TimeoutSeconds = new(int64(watchTime.Seconds()))
	// The API server ends the watch first, unless it has stalled.
	watching, cancel := context.WithCancel(ctx)
	time.AfterFunc(watchTime+requestTimeout, cancel)
	w, err := f.feed.watch(watching, options)
	if err != nil {
		err = fmt.Errorf("watch %s: %w", f.feed.resource.kind.Resource, err)
	}
	f.failure.Store(&err)
	if apierrors.IsForbidden(err) {
		// The reflector lists again at once, and that is too much to do every few seconds.
		<-watching.Done()
	}
	return w, err
}

// HostPods returns a pod of each workload that uses the host. Callers share the result. It waits for the first list
// until ctx ends. With an error, the pods are those that were last seen.
func (c *Cluster) HostPods(ctx context.Context) ([]*facts.Pod, error) {
	err := c.inventory.pods.await(ctx)
	return slices.Clip((*c.inventory.onHost.Load())()), err
}

// MeshedPods is facts.Pods.InMesh for the pods that were last seen. Callers share the result.
func (c *Cluster) MeshedPods() []*facts.Pod { return slices.Clip((*c.inventory.inMesh.Load())()) }

// Ingresses is like HostPods. It has the classes that were last seen: IngressClasses says whether those are current.
func (c *Cluster) Ingresses(ctx context.Context) (facts.Ingresses, error) {
	err := c.inventory.ingresses.await(ctx)
	return facts.Ingresses{Table: c.inventory.ingresses.table.Snapshot(), Classes: c.inventory.classes.table.Snapshot()}, err
}

// IngressClasses is like HostPods.
func (c *Cluster) IngressClasses(ctx context.Context) ([]*facts.Class, error) {
	err := c.inventory.classes.await(ctx)
	return c.inventory.classes.table.Snapshot().In(""), err
}

// ConversionWebhooks returns the Services that convert custom resources for the API server. It is like HostPods.
func (c *Cluster) ConversionWebhooks(ctx context.Context) (backends []facts.Backend, err error) {
	err = c.inventory.conversions.await(ctx)
	for _, b := range c.inventory.conversions.table.Snapshot().In("") {
		backends = append(backends, *b)
	}
	return backends, err
}

// FollowedPods returns every pod, and false if they are not current.
func (c *Cluster) FollowedPods() (facts.Pods, bool) {
	current := c.inventory.pods.current()
	return c.inventory.Pods(), current
}

// ListedPods is FollowedPods, but returns the zero value until the first list has succeeded.
func (c *Cluster) ListedPods() (facts.Pods, bool) {
	if !c.inventory.pods.listed.Load() {
		return facts.Pods{}, false
	}
	return c.FollowedPods()
}
