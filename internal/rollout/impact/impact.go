// Package impact compares who reaches whom before and after a change, with the check's evaluator and
// everyone's policies. It covers the connections that are known: stored traffic, and what the records and
// the cluster declare. It is pure: the caller passes in flows, routes and a function that reads pods.
package impact

import (
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/resolve"
)

// EndKind says what an end of an item is.
type EndKind string

// The kinds of end. A Namespace is all of its pods, and a Group is described by its name.
const (
	Service   EndKind = "service"
	Workload  EndKind = "workload"
	Namespace EndKind = "namespace"
	Node      EndKind = "node"
	Address   EndKind = "address"
	Domain    EndKind = "domain"
	Group     EndKind = "group"
)

// End is one end of an item, as people name it.
type End struct {
	Kind                     EndKind
	Namespace, Name, Address string
}

// Evidence says how a connection is known.
type Evidence string

// The kinds of evidence.
const (
	Callback   Evidence = "callback"
	DNS        Evidence = "dns"
	Observed   Evidence = "observed"
	Inferred   Evidence = "inferred"
	Exception  Evidence = "exception"
	Ingress    Evidence = "ingress"
	Exposed    Evidence = "exposed"
	OwnService Evidence = "own-service"
	// Possible is no evidence of use. Such a connection can open, and if it is blocked, the effect is unknown.
	Possible Evidence = "possible"
)

// Connection is what an item is about. The zero Port stands for every port.
type Connection struct {
	Source, Target End
	records.Port
}

// Item is a connection that breaks, opens or may do either.
type Item struct {
	Connection
	Kind Evidence
	// Evidence says in words how the connection is known, the strongest first.
	Evidence []string
	// Exception is the id of an exception that is evidence of it.
	Exception string
	// Partial says that only some of the pods or addresses at its ends are affected.
	Partial bool
	// NotPods says that the caller is the API server or a load balancer, for which the findings offer an exception.
	NotPods bool
	Reason  string
	// Policies names the deciding policies that are not Bulkhead's: as namespace/name, after the kind if that is not NetworkPolicy.
	Policies []string

	// dialled says that the port is a Service's, and not a pod's.
	dialled bool
	// targetsOwn says that only the target's team may see it, since it tells of that team's labels or pod ports.
	targetsOwn bool
	// example is a path that changed, from which Reason is worded if the item is listed.
	example *path
}

// Result is a finished comparison.
type Result struct {
	Breaks, Opens, Unknown List
	// Observed counts the observed connections that were compared.
	Observed int
	// Unobserved holds the namespaces that would lose targets, and whose stored traffic does not show what all their pods call.
	Unobserved []string
	// TooManyPairs says that the exceptions between many teams were compared only in part.
	TooManyPairs bool
	// UnknownPods says that an exception's port names were looked up without the pods.
	UnknownPods bool
	// Hidden says that there are items that the caller may not see, and HiddenBreaks that some of those break.
	Hidden, HiddenBreaks bool
}

// Reader is what a comparison asks of its caller.
type Reader struct {
	// Pods returns one pod of each workload of a namespace. Without any, Services' selectors stand in for them.
	Pods func(namespace string) []*facts.Pod
	// Sees reports whether the caller may know what is in a namespace. It is asked "" for an end in none.
	Sees func(namespace string) bool
	// FromCluster says that the world before has the cluster's policies, and not those that records call for.
	FromCluster bool
}

// Comparison takes evidence piece by piece, and keeps only what the change affects. Add the flows
// first: they are the strongest evidence, and they say which Services' callers are known.
// Use it from one goroutine.
type Comparison struct {
	before, after *check.World
	Reader
	scope
	resolver *resolve.Resolver
	ends     endCache
	// called holds the pods and ports that observed traffic goes to, by namespace.
	called map[string]map[calledPort]map[string]string
	// calling holds the labels of the pods that observed traffic comes from, by namespace, each set once.
	calling map[string]map[string]map[string]string
	// seenLeaving holds the teams from which traffic to something other than a pod has been observed.
	seenLeaving map[string]bool
	// pairs counts toward maxPairs.
	pairs  int
	result Result
}

// New starts a comparison. Candidates must include every namespace whose policies or labels differ between the worlds.
func New(before, after *check.World, candidates []string, r Reader) *Comparison {
	check.OneCluster(before, after)
	return &Comparison{
		before: before, after: after, Reader: r, scope: newScope(before, after, candidates),
		resolver: resolve.New(before.View, func(namespace string) ([]*facts.Pod, error) { return r.Pods(namespace), nil }),
		ends:     endCache{teams: map[teamsKey][]caller{}, portStarts: map[side][]int32{}},
		called:   map[string]map[calledPort]map[string]string{},
		calling:  map[string]map[string]map[string]string{}, seenLeaving: map[string]bool{},
	}
}

// Finish returns the result.
func (c *Comparison) Finish() Result {
	for _, list := range []*List{&c.result.Breaks, &c.result.Opens, &c.result.Unknown} {
		list.trim()
		for _, item := range list.Items {
			c.explain(item)
		}
	}
	return c.result
}
