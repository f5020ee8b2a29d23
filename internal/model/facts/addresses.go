package facts

import (
	"net/netip"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// addressMemory is how long a pod is remembered after it gave up its address.
	addressMemory = 15 * time.Minute
	// statusLag is how long a pod may use an address before its status shows that.
	statusLag = 30 * time.Second
	// clockSlack allows for the API server's clock, whose times are also cut to the second.
	clockSlack = 2 * time.Second
)

// Holder is a pod, and the time in which it may have had an address. The times of two holders
// overlap where it is not known which of them had it.
type Holder struct {
	UID types.UID
	// To is zero while the pod has the address.
	From, To time.Time

	key string
	pod *PackedPod
}

// Pod returns the pod as it was last seen.
func (h Holder) Pod() *Pod { return h.pod.unpack(h.key) }

// AddressHistory remembers which pod had which address. It is safe for concurrent use.
type AddressHistory struct {
	mu      sync.RWMutex
	holders map[netip.Addr][]*Holder
	// held has the addresses of each pod that has some now.
	held map[types.UID][]netip.Addr
	// networks counts the addresses in holders by networkOf.
	networks map[netip.Prefix]int
	// listed has the pods of a list that is being read, and heard is the last word from the watch before it.
	listed        map[types.UID]bool
	heard, pruned time.Time
}

// NewAddressHistory returns an empty history.
func NewAddressHistory() *AddressHistory {
	return &AddressHistory{holders: map[netip.Addr][]*Holder{}, held: map[types.UID][]netip.Addr{}, networks: map[netip.Prefix]int{}}
}

// Observe takes a pod from a list or a watch.
func (h *AddressHistory) Observe(p *corev1.Pod, deleted bool, now time.Time) {
	if p.Spec.HostNetwork {
		return
	}
	// A short job may have finished before any status shows its address.
	running := *p
	running.Status.Phase = corev1.PodRunning
	pod := PackPod(&running)
	finished := p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed

	h.mu.Lock()
	defer h.mu.Unlock()
	if h.listed != nil {
		h.listed[p.UID] = true
	} else {
		h.heard = now
	}
	before, known := h.held[p.UID]
	from := earliestUse(p, now)
	if known {
		from = now.Add(-statusLag)
	}
	for _, address := range pod.addresses {
		switch holder := h.holder(address, p.UID); {
		case holder != nil && holder.To.IsZero():
			holder.pod = pod
		case !finished:
			h.add(address, &Holder{UID: p.UID, From: from, key: Key(p.Namespace, p.Name), pod: pod})
		case holder == nil && now.Sub(latestUse(p, now)) < addressMemory:
			h.add(address, &Holder{UID: p.UID, From: from, To: latestUse(p, now), key: Key(p.Namespace, p.Name), pod: pod})
		}
	}
	h.held[p.UID] = pod.addresses
	if finished || deleted || len(pod.addresses) == 0 {
		delete(h.held, p.UID)
		before = slices.Concat(before, pod.addresses)
	}
	h.release(p.UID, before, now)
	h.prune(now)
}

// earliestUse is when a pod may first have used its address.
func earliestUse(p *corev1.Pod, now time.Time) time.Time {
	from := p.CreationTimestamp.Add(-clockSlack)
	for _, c := range p.Status.Conditions {
		if c.Type == corev1.PodReadyToStartContainers && c.Status == corev1.ConditionTrue {
			// The node's clock may be ahead.
			networked := slices.MinFunc([]time.Time{c.LastTransitionTime.Time, now}, time.Time.Compare)
			return slices.MaxFunc([]time.Time{from, networked.Add(-statusLag)}, time.Time.Compare)
		}
	}
	return from
}

// latestUse is when a finished pod may last have used its address, which stays in its status.
func latestUse(p *corev1.Pod, now time.Time) time.Time {
	last := p.CreationTimestamp.Time
	for _, c := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		if ended := c.State.Terminated; ended != nil && ended.FinishedAt.After(last) {
			last = ended.FinishedAt.Time
		}
	}
	return slices.MinFunc([]time.Time{last.Add(statusLag), now}, time.Time.Compare)
}

// holder returns a pod's latest time with an address, or nil.
func (h *AddressHistory) holder(address netip.Addr, uid types.UID) *Holder {
	for _, holder := range slices.Backward(h.holders[address]) {
		if holder.UID == uid {
			return holder
		}
	}
	return nil
}

func (h *AddressHistory) add(address netip.Addr, holder *Holder) {
	if len(h.holders[address]) == 0 {
		h.networks[networkOf(address)]++
	}
	h.holders[address] = append(h.holders[address], holder)
}

// release ends a pod's time with those of the addresses that it no longer holds.
func (h *AddressHistory) release(uid types.UID, addresses []netip.Addr, at time.Time) {
	for _, address := range addresses {
		if holder := h.holder(address, uid); holder != nil && holder.To.IsZero() && !slices.Contains(h.held[uid], address) {
			holder.To = at
		}
	}
}

func (h *AddressHistory) prune(now time.Time) {
	if now.Sub(h.pruned) < time.Minute {
		return
	}
	h.pruned = now
	for address, holders := range h.holders {
		h.holders[address] = slices.DeleteFunc(holders, func(holder *Holder) bool { return !holder.To.IsZero() && now.Sub(holder.To) > addressMemory })
		if len(h.holders[address]) > 0 {
			continue
		}
		delete(h.holders, address)
		network := networkOf(address)
		h.networks[network]--
		if h.networks[network] == 0 {
			delete(h.networks, network)
		}
	}
}

// BeginList says that every pod is about to be observed.
func (h *AddressHistory) BeginList() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.listed = map[types.UID]bool{}
}

// EndList ends a list that succeeded. A pod that it lacks is only known to have lasted as long as the watch did.
func (h *AddressHistory) EndList(now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for uid, addresses := range h.held {
		if !h.listed[uid] {
			delete(h.held, uid)
			h.release(uid, addresses, h.heard)
		}
	}
	h.listed, h.heard = nil, now
}

// Holders returns the pods that may have had an address at some time between from and to.
func (h *AddressHistory) Holders(address netip.Addr, from, to time.Time) (found []Holder) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	for _, holder := range h.holders[address] {
		if !holder.From.After(to) && (holder.To.IsZero() || !holder.To.Before(from)) {
			found = append(found, *holder)
		}
	}
	return found
}

// NearPods reports whether some pod has, or lately had, an address in the same small network.
func (h *AddressHistory) NearPods(address netip.Addr) bool {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.networks[networkOf(address)] > 0
}

func networkOf(address netip.Addr) netip.Prefix {
	network, _ := address.Prefix(address.BitLen() - 8)
	return network
}
