package kube

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
)

const (
	pageSize    = 500
	pageTimeout = 30 * time.Second
	// maxBackoff is the longest wait before a watch that failed is tried again.
	maxBackoff = 3 * time.Second
)

// reader is a feed, or a group of them.
type reader interface {
	// run keeps the facts current until ctx ends.
	run(ctx context.Context)
	// relist reads everything from the live API.
	relist(ctx context.Context) error
	// loaded reports whether the start has no more to wait for.
	loaded() bool
}

func runAll(ctx context.Context, readers []reader) {
	var group sync.WaitGroup
	for _, r := range readers {
		group.Go(func() { r.run(ctx) })
	}
	group.Wait()
}

// feed is the informer of one watch: client-go's reflector, with a facts.Store as its
// store. A stock informer's cache cannot be corrected by the sweep or told of Bulkhead's own writes.
type feed struct {
	kinds.Watch
	resource *resource
	store    *facts.Store
	// part is nil unless the watch has a Part.
	part *part
	// listing keeps an older full list from landing after a newer one.
	listing *semaphore.Weighted
	// A name narrows the feed to one object.
	namespace, name string
	// limit replaces pageSize, unless it is 0.
	limit int64
	// onObject, which may be nil, sees each object before it is trimmed.
	onObject func(obj any, deleted bool)
}

// only returns a feed of one object into the same table.
func (f *feed) only(namespace, name string) *feed {
	narrowed := *f
	narrowed.namespace, narrowed.name = namespace, name
	return &narrowed
}

func (f *feed) loaded() bool { return f.store.Loaded() }

func (f *feed) relist(ctx context.Context) error { return f.refresh(ctx, "", "") }

func (f *feed) refresh(ctx context.Context, namespace, name string) error {
	_, err := f.list(ctx, namespace, name)
	return err
}

func (f *feed) selecting(options metav1.ListOptions, name string) metav1.ListOptions {
	options.LabelSelector = labels.Set(f.Labels).String()
	if name != "" {
		options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()
	}
	return options
}

func (f *feed) run(ctx context.Context) { f.reflect(ctx, f.listAll, f.watch) }

func (f *feed) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return f.resource.watch(ctx, f.namespace, f.selecting(options, f.name))
}

// listAll lists straight into the store, trimmed page by page. The reflector only needs the version to watch from.
func (f *feed) listAll(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	version, err := f.list(ctx, "", "")
	if (apierrors.IsNotFound(err) || apierrors.IsForbidden(err)) && f.part != nil {
		// The kind's definition, or the right to read it, was removed. The part finds that out, and ends this watch.
		_ = f.part.relist(ctx)
	}
	return &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: version}}, err
}

func (f *feed) reflect(ctx context.Context, list cache.ListWithContextFunc, watch cache.WatchFuncWithContext) {
	lw := &cache.ListWatch{ListWithContextFunc: list, WatchFuncWithContext: watch}
	backoff := wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: math.MaxInt32, Cap: maxBackoff}
	reflector := cache.NewReflectorWithOptions(cache.ToListWatcherWithWatchListSemantics(lw, f), f.resource.kind.New(), f,
		cache.ReflectorOptions{Name: f.resource.kind.Resource, Backoff: &backoff})
	reflector.RunWithContext(ctx)
}

// IsWatchListSemanticsUnSupported tells the reflector to list, and not to stream.
func (*feed) IsWatchListSemanticsUnSupported() bool { return true }

// list makes a consistent read of one object, one namespace or everything, and returns its
// resource version. A failed read changes nothing: it is never taken for an empty list.
func (f *feed) list(ctx context.Context, namespace, name string) (string, error) {
	if f.name != "" {
		namespace, name = f.namespace, f.name
	}
	scope := facts.Key(namespace, name)
	// A name alone, of a namespaced kind, is that object in every namespace: all that the feed holds.
	if namespace == "" && (name == "" || f.resource.kind.Namespaced) {
		scope = ""
		if err := f.listing.Acquire(ctx, 1); err != nil {
			return "", err
		}
		defer f.listing.Release(1)
	}
	began := f.store.Begin()
	options := f.selecting(metav1.ListOptions{Limit: cmp.Or(f.limit, pageSize)}, name)
	var items []facts.Item
	for {
		page, err := f.page(ctx, namespace, options, &items)
		if err != nil {
			return "", fmt.Errorf("list %s: %w", f.resource.kind.Resource, err)
		}
		options.Continue = page.GetContinue()
		if options.Continue == "" {
			f.store.Replace(scope, began, version(page.GetResourceVersion()), items)
			return page.GetResourceVersion(), nil
		}
	}
}

func (f *feed) page(ctx context.Context, namespace string, options metav1.ListOptions, items *[]facts.Item) (metav1.ListInterface, error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	list, err := f.resource.list(ctx, namespace, options)
	if err != nil {
		return nil, err
	}
	if err := meta.EachListItem(list, func(o runtime.Object) error {
		*items = append(*items, f.item(o))
		return nil
	}); err != nil {
		return nil, err
	}
	return meta.ListAccessor(list)
}

func (f *feed) item(obj any) facts.Item {
	if f.onObject != nil {
		f.onObject(obj, false)
	}
	item := tombstone(obj)
	item.Value = f.store.Known(item)
	if item.Value == nil {
		item.Value = f.Trim(obj.(kinds.Object))
	}
	return item
}

func tombstone(obj any) facts.Item {
	o := obj.(metav1.Object)
	return facts.Item{Key: facts.Key(o.GetNamespace(), o.GetName()), Version: version(o.GetResourceVersion())}
}

// version reads a resource version. For built-in kinds and custom resources it is a rising integer.
func version(s string) uint64 {
	v, _ := strconv.ParseUint(s, 10, 64)
	return v
}

// Add implements cache.ReflectorStore.
func (f *feed) Add(obj any) error { return f.Update(obj) }

// Update implements cache.ReflectorStore.
func (f *feed) Update(obj any) error {
	f.store.Put(f.item(obj))
	return nil
}

// Delete implements cache.ReflectorStore.
func (f *feed) Delete(obj any) error {
	if f.onObject != nil {
		f.onObject(obj, true)
	}
	f.store.Put(tombstone(obj))
	return nil
}

// Replace implements cache.ReflectorStore. By now list has filled the store.
func (*feed) Replace([]any, string) error { return nil }

// Resync implements cache.ReflectorStore. The sweep does that job.
func (*feed) Resync() error { return nil }
