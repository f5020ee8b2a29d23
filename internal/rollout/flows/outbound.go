package flows

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

// This file is about a capture's targets that are not pods. A CDN or a crawler has any number of addresses, so only some are kept.

const (
	// maxOfDomain is the most public addresses kept for a caller, a domain and a port. With more, none of them is.
	maxOfDomain = 16
	// maxOfPort is the most other addresses kept for a caller and a port.
	maxOfPort = 256
	// maxOutbound is the most addresses kept in one file, which leaves room for the connections to pods.
	maxOutbound = traffic.MaxConnections / 4
	// maxNames is the most names read from one line.
	maxNames = 16
)

// call is what a set of addresses is kept for. Its domain is set only for public ones.
type call struct {
	source int32
	domain string
	port   records.Port
}

type dial struct {
	source  int32
	address netip.Addr
	port    records.Port
}

type outbound struct {
	addresses map[call]map[netip.Addr]bool
	kept      int
	// changing holds the calls to a domain that had too many addresses.
	changing map[call]bool
	// domains caches the stored spelling of each name, which is "" for one that no exception can have.
	domains map[string]string
	// named holds the target with a domain that a dialled address has had.
	named map[dial]int32
}

func newOutbound() outbound {
	return outbound{addresses: map[call]map[netip.Addr]bool{}, changing: map[call]bool{}, domains: map[string]string{}, named: map[dial]int32{}}
}

func (o *outbound) full() bool { return o.kept >= maxOutbound }

func callTo(source int32, target *traffic.End, port records.Port) call {
	if netpol.Public(target.Address) {
		return call{source, target.Domain, port}
	}
	return call{source: source, port: port}
}

// bounded returns a target as it is stored: without its address, if there are too many.
func (o *outbound) bounded(source int32, target traffic.End, port records.Port) traffic.End {
	c, most := callTo(source, &target, port), maxOfPort
	if c.domain != "" {
		most = maxOfDomain
	}
	switch known := o.addresses[c]; {
	case !target.Address.IsValid(), known[target.Address]:
	case len(known) < most && !o.full():
		if known == nil {
			o.addresses[c] = map[netip.Addr]bool{}
		}
		o.addresses[c][target.Address] = true
		o.kept++
	case c.domain != "":
		o.changing[c] = true
		return changingDomain(c.domain)
	case target.Domain != "":
		target.Address = netip.Addr{}
	default:
		return traffic.End{Kind: traffic.Address, Name: traffic.ManyAddresses}
	}
	return target
}

func changingDomain(domain string) traffic.End {
	return traffic.End{Kind: traffic.Address, Name: traffic.ManyAddresses, Domain: domain}
}

// domainsOf returns those of Hubble's names that an exception can have, once each.
func (o *outbound) domainsOf(names []string) (domains []string) {
	for _, name := range names[:min(len(names), maxNames)] {
		domain, known := o.domains[name]
		if !known {
			name = strings.Clone(name) // It points into the reader's buffer.
			if !strings.Contains(name, "*") {
				domain, _ = syntax.ParseDomain("", name)
			}
			if len(o.domains) == maxOutbound {
				clear(o.domains)
			}
			o.domains[name] = domain
		}
		if domain != "" && !slices.Contains(domains, domain) {
			domains = append(domains, domain)
		}
	}
	return domains
}

// outsideTargets returns what is stored for a line's target that is no pod: one end for each name that the caller had for it.
func (a *aggregator) outsideTargets(l link, target traffic.End, flow *hubbleFlow) []traffic.End {
	address, _ := parseAddress(flow.IP.Destination)
	switch {
	case target.Kind != traffic.Address:
		// An agent on every node would make a row for each. A DNS cache has one address, and policies go by it.
		if l.port.Port == 53 || address.IsLinkLocalUnicast() {
			target.Address = address
		}
		return []traffic.End{target}
	case target.Name == traffic.CiliumIngress:
		return []traffic.End{target}
	}
	target.Address = address
	var targets []traffic.End
	for _, domain := range a.outbound.domainsOf(flow.Names) {
		named := target
		named.Domain = domain
		targets = append(targets, a.outbound.bounded(l.source, named, l.port))
	}
	if targets == nil {
		return []traffic.End{a.outbound.bounded(l.source, target, l.port)}
	}
	return targets
}

// addOutbound adds a packet from a pod to something else.
func (a *aggregator) addOutbound(l link, targets []traffic.End, p packet, is direction, at int64) (err error) {
	if a.outbound.full() && is != provenCall && l.port.Port >= traffic.FirstClientPort {
		// Each client of a public server has a port of its own.
		return a.skip(skipUnsure)
	}
	l.midstream = l.midstream && targets[0].Domain == "" && targets[0].Address.IsValid()
	if len(targets) > 1 && is == unsure {
		// A held packet counts as a line when it is settled.
		targets = targets[:1]
	}
	for i, target := range targets {
		l.target, err = a.intern(target)
		if err == nil {
			err = a.addPacket(l, p, is, at)
		}
		if err != nil {
			return err
		}
		if i > 0 {
			a.file.Lines-- // They are all one line.
		}
	}
	return nil
}

// settleOutbound merges the links that only the whole file shows to be the same.
func (a *aggregator) settleOutbound() (err error) {
	named := a.outbound.named
	for l := range a.links {
		if target := &a.ends[l.target]; target.Domain != "" {
			d := dial{l.source, target.Address, l.port}
			if other, seen := named[d]; !seen || target.Domain < a.ends[other].Domain {
				named[d] = l.target
			}
		}
	}
	moved := map[link]occurrences{}
	for l, seen := range a.links {
		settled := l
		settled.midstream = false
		// Hubble forgets a name when its DNS record expires, although the connection goes on.
		if index, known := named[dial{l.source, a.ends[l.target].Address, l.port}]; known && l.midstream {
			settled.target = index
		}
		if c := callTo(l.source, &a.ends[settled.target], l.port); a.outbound.changing[c] {
			settled.target, err = a.intern(changingDomain(c.domain))
			if err != nil {
				return err
			}
		}
		if settled != l {
			delete(a.links, l)
			moved[settled] = moved[settled].plus(seen)
		}
	}
	for l, seen := range moved {
		a.links[l] = a.links[l].plus(seen)
	}
	return nil
}
