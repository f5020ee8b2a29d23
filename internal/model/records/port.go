package records

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
)

// Port is a number and a protocol in upper case. Only in an exception can it be a range or a name.
type Port struct {
	Port     int32
	Protocol string
	// EndPort is the last number of a range, or 0.
	EndPort int32
	// Named is set in place of Port. It stands for the ports that pods or Services declare under that name.
	Named string
}

func (p Port) String() string {
	switch {
	case p.Named != "":
		return p.Named + "/" + p.Protocol
	case p.EndPort != 0:
		return fmt.Sprintf("%d-%d/%s", p.Port, p.EndPort, p.Protocol)
	}
	return fmt.Sprintf("%d/%s", p.Port, p.Protocol)
}

// Compare orders ports by number, then protocol. Names come last.
func (p Port) Compare(o Port) int {
	return cmp.Or(cmp.Compare(p.Named, o.Named), cmp.Compare(p.Port, o.Port), cmp.Compare(p.Protocol, o.Protocol), cmp.Compare(p.EndPort, o.EndPort))
}

// Single reports whether the port is one number.
func (p Port) Single() bool { return p.EndPort == 0 && p.Named == "" }

// Covers reports whether p holds all of o. A name covers only itself.
func (p Port) Covers(o Port) bool {
	return p.Protocol == o.Protocol && p.Named == o.Named && p.Port <= o.Port && max(o.Port, o.EndPort) <= max(p.Port, p.EndPort)
}

// CoveredBy reports whether one of the ports holds all of p.
func (p Port) CoveredBy(ports []Port) bool {
	return slices.ContainsFunc(ports, func(o Port) bool { return o.Covers(p) })
}

// SplitNamed divides sorted ports into the numbers and ranges, and the names.
func SplitNamed(ports []Port) (numbered, named []Port) {
	first := slices.IndexFunc(ports, func(p Port) bool { return p.Named != "" })
	if first < 0 {
		return ports, nil
	}
	return slices.Clip(ports[:first]), ports[first:]
}

// ParsePort checks a port and spells its protocol as Kubernetes does.
func ParsePort(field string, p Port) (Port, error) {
	number := p.Port
	p.Named = strings.ToLower(strings.TrimSpace(p.Named))
	switch {
	case p.Named != "" && (p.Port != 0 || p.EndPort != 0):
		return p, problem.Field(field, "a port has a number or a name: remove one of them")
	case p.Named != "":
		// A Service's port can have a longer name than a container's.
		if len(validation.IsDNS1123Label(p.Named)) > 0 || strings.Trim(p.Named, "0123456789-") == "" {
			return p, problem.Field(field+".name", "{value:quote} is not a port's name: use letters, digits and hyphens, such as metrics", p.Named)
		}
		number = 1
	}
	protocol, err := syntax.ParsePort(field, number, p.Protocol)
	switch {
	case err != nil:
		return p, err
	case p.EndPort == p.Port:
		p.EndPort = 0
	case p.EndPort != 0 && (p.EndPort < p.Port || p.EndPort > 65535):
		return p, problem.Field(field+".end_port", "{value} cannot end a range that starts at {port}: use a higher number, up to 65535", p.EndPort, p.Port)
	}
	p.Protocol = protocol
	return p, nil
}

// ParsePorts checks a list of ports and sorts it.
func ParsePorts(field string, ports []Port) ([]Port, error) {
	if len(ports) > MaxPorts {
		return nil, problem.In(problem.CodeLimitExceeded, field, "{count} ports are more than the limit of {limit}", len(ports), MaxPorts)
	}
	var parsed []Port
	for i, p := range ports {
		at := fmt.Sprintf("%s[%d]", field, i)
		p, err := ParsePort(at, p)
		if err != nil {
			return nil, err
		}
		if slices.Contains(parsed, p) {
			return nil, problem.In(problem.CodeListedTwice, at, "{value} is listed twice", p)
		}
		parsed = append(parsed, p)
	}
	slices.SortFunc(parsed, Port.Compare)
	return parsed, nil
}
