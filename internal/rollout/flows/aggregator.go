package flows

import (
	"cmp"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
)

// Why lines are left out.
const (
	skipReply      = "replies"
	skipUnsure     = "TCP packets that may be replies"
	skipEvent      = "events that are not flows"
	skipSocket     = "socket events, which have no verdict"
	skipProtocol   = "protocols other than TCP, UDP and SCTP"
	skipNoPort     = "flows without a port"
	skipDrop       = "errors, and drops that no network policy caused"
	skipNoPod      = "flows with a pod at neither end"
	skipNoSource   = "flows whose source is not known"
	skipTunnel     = "packets inside the tunnel between nodes"
	skipText       = "text that is not a flow"
	skipIncomplete = "a line that is cut short"
)

// maxEndBytes bounds the memory of a file's distinct ends, which labels can make large.
const maxEndBytes = 48 << 20

// link is a Connection whose ends are indexes into aggregator.ends, so that it is small and comparable.
type link struct {
	source, target      int32
	service             string
	port                records.Port
	dialled, denied     bool
	opened, maybeAnswer bool
	// clusters are those of the source and the target, until the file ends.
	clusters [2]int16
	doubt    string
	// midstream marks, until the file ends, a later packet of a TCP connection to an address without a name.
	midstream bool
}

type occurrences struct {
	count int64
	// last is in Unix microseconds, the precision that is stored; 0 if there is no time.
	last int64
}

func (o occurrences) plus(more occurrences) occurrences {
	return occurrences{o.count + more.count, max(o.last, more.last)}
}

// microseconds returns a time as occurrences hold it.
func microseconds(at time.Time) int64 {
	if at.Unix() > 0 && at.UTC().Year() <= 9999 {
		return at.UnixMicro()
	}
	return 0
}

// aggregator aggregates a file as it is read.
type aggregator struct {
	file traffic.File
	// streaming says that there is no file, and so no line to name.
	streaming bool
	// line is the one being read; item counts the elements of JSON lists, which may share a line.
	line, item int64
	skipped    map[string]*traffic.Skipped
	links      map[link]occurrences
	ends       []traffic.End
	endIndex   map[string]int32
	endBytes   int
	// endpoints is a cache that avoids parsing the same few Hubble endpoints a million times.
	endpoints     map[string]*endpoint
	endpointBytes int
	parseEndpoint func([]byte) (hubbleEndpoint, error)
	// pages counts the Whisker pages read. totalPages is how many there are, according to those pages.
	pages, totalPages int
	directions        directions
	clusters          clusters
	outbound          outbound
}

func newAggregator() *aggregator {
	return &aggregator{
		skipped: map[string]*traffic.Skipped{}, links: map[link]occurrences{}, endIndex: map[string]int32{}, endpoints: map[string]*endpoint{},
		parseEndpoint: endpointFromJSON, directions: newDirections(), outbound: newOutbound(), clusters: clusters{observers: map[string]bool{}, inner: map[string]bool{}},
	}
}

// atLine adds the line that is being read to a problem.
func (a *aggregator) atLine(p *problem.Error) error {
	if a.streaming {
		return p
	}
	if a.item > 0 {
		return p.Prefix("line {line}, item {item}: ", a.line, a.item)
	}
	return p.Prefix("line {line}: ", a.line)
}

func (a *aggregator) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(a.file.Warnings, warning) {
		a.file.Warnings = append(a.file.Warnings, warning)
	}
}

// skip leaves a line out. It returns nil, so that a caller can return its result.
func (a *aggregator) skip(cause string) error {
	a.skipLines(cause, 1, a.line)
	return nil
}

func (a *aggregator) skipLines(cause string, count, firstLine int64) {
	if a.skipped[cause] == nil {
		a.skipped[cause] = &traffic.Skipped{Cause: cause, FirstLine: firstLine}
	}
	a.skipped[cause].Count += count
	a.skipped[cause].FirstLine = min(a.skipped[cause].FirstLine, firstLine)
	a.file.Lines += count
}

// intern checks an end, and returns its index.
func (a *aggregator) intern(end traffic.End) (int32, error) {
	key := end.Encode()
	if index, ok := a.endIndex[string(key)]; ok {
		return index, nil
	}
	if err := validateEnd(end); err != nil {
		return 0, a.atLine(problem.New(problem.CodeInvalid, "{reason}", err))
	}
	a.endBytes += 2*len(key) + 80*len(end.Labels)
	if a.endBytes > maxEndBytes {
		return 0, a.atLine(problem.New(problem.CodeTooLarge, "the file has more distinct workloads and labels than one import takes: capture a few namespaces at a time"))
	}
	index := int32(len(a.ends))
	a.endIndex[string(key)] = index
	a.ends = append(a.ends, end)
	return index, nil
}

// addBetween is add for ends that have no index yet.
func (a *aggregator) addBetween(source, target traffic.End, l link, at time.Time) (err error) {
	if source.Kind != traffic.Pods && target.Kind != traffic.Pods {
		return a.skip(skipNoPod)
	}
	l.source, err = a.intern(source)
	if err != nil {
		return err
	}
	l.target, err = a.intern(target)
	if err != nil {
		return err
	}
	return a.add(l, occurrences{1, microseconds(at)})
}

// check refuses a link that cannot be stored, and gives its service the spelling that is.
func (a *aggregator) check(l *link) error {
	if l.port.Port < 1 || l.port.Port > 65535 {
		return a.atLine(problem.New(problem.CodeInvalid, "{value} is not a port: use 1 to 65535", l.port.Port))
	}
	if l.service == "" {
		return nil
	}
	name, err := syntax.ParseName("service", l.service)
	if err != nil {
		return a.atLine(problem.New(problem.CodeInvalid, "{reason}", err))
	}
	l.service = strings.Clone(name)
	return nil
}

func (a *aggregator) add(l link, more occurrences) error {
	seen, known := a.links[l]
	if !known {
		if err := a.check(&l); err != nil {
			return err
		}
		seen, known = a.links[l]
	}
	if !known && len(a.links) == traffic.MaxConnections {
		return a.atLine(problem.New(problem.CodeTooLarge, "the file has more than {limit} distinct connections: "+
			"leave out traffic from the internet, where each address counts, or capture fewer namespaces", traffic.MaxConnections))
	}
	// An assignment to a map also replaces the stored key, and this one may point into the reader's buffer.
	l.service = strings.Clone(l.service)
	a.links[l] = seen.plus(more)
	a.file.Lines += more.count
	return nil
}

// settle decides what only the whole file, or a stream's whole batch, can tell.
func (a *aggregator) settle() error {
	if err := a.settleHeld(); err != nil {
		return err
	}
	if err := a.settleOutbound(); err != nil {
		return err
	}
	a.settleClusters()
	return nil
}

func (a *aggregator) flow(l link, seen occurrences) traffic.Flow {
	f := traffic.Flow{Count: seen.count, Connection: traffic.Connection{
		Source: a.ends[l.source], Target: a.ends[l.target], Service: l.service, Port: l.port, Dialled: l.dialled, Denied: l.denied,
		Opened: l.opened, MaybeAnswer: l.maybeAnswer, Doubt: l.doubt}}
	if seen.last != 0 {
		f.LastSeen = time.UnixMicro(seen.last).UTC()
	}
	return f
}

func (a *aggregator) result() (*traffic.File, error) {
	if err := a.settle(); err != nil {
		return nil, err
	}
	a.directions = directions{}
	a.outbound = outbound{}
	rank := make([]int, len(a.ends))
	for i, key := range slices.Sorted(maps.Keys(a.endIndex)) {
		rank[a.endIndex[key]] = i
	}
	type counted struct {
		link
		occurrences
	}
	links := make([]counted, 0, len(a.links))
	for l, seen := range a.links {
		links = append(links, counted{l, seen})
	}
	a.links = nil
	a.endIndex = nil
	a.endpoints = nil
	if len(links) > traffic.MaxConnections/4 {
		// The maps are as large as the result. Freeing them first lowers the peak memory.
		debug.FreeOSMemory()
	}
	flags := func(l counted) string { return fmt.Sprint(l.dialled, l.denied, l.opened, l.maybeAnswer, l.doubt) }
	slices.SortFunc(links, func(a, b counted) int {
		if order := cmp.Or(rank[a.source]-rank[b.source], rank[a.target]-rank[b.target], a.port.Compare(b.port), cmp.Compare(a.service, b.service)); order != 0 {
			return order
		}
		return cmp.Compare(flags(a), flags(b))
	})
	file := a.file
	file.Flows = make([]traffic.Flow, len(links))
	for i, l := range links {
		file.Flows[i] = a.flow(l.link, l.occurrences)
	}
	for _, skipped := range a.skipped {
		file.Skipped = append(file.Skipped, *skipped)
	}
	slices.SortFunc(file.Skipped, func(a, b traffic.Skipped) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Cause, b.Cause))
	})
	if a.pages < a.totalPages {
		file.Warnings = append(file.Warnings, fmt.Sprintf("the file holds %d of Whisker's %d pages: import the others too", a.pages, a.totalPages))
	}
	if len(file.Flows) == 0 {
		file.Warnings = append(file.Warnings, "the file holds no connection to or from a pod")
	}
	return &file, nil
}
