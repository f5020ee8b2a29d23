package notation

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
)

func parsePort(s string) (api.Port, error) {
	digits, protocol, stated := strings.Cut(strings.TrimSpace(s), "/")
	number, err := strconv.ParseUint(digits, 10, 16)
	spelled, invalid := syntax.ParsePort("", int32(number), protocol)
	if err != nil || invalid != nil || stated && protocol == "" {
		return api.Port{}, fmt.Errorf("%s is not a port: write a number from 1 to 65535, as in 80, 53/udp or 3868/sctp", problem.Quote(s))
	}
	return api.Port{Port: int32(number), Protocol: spelled}, nil
}

// parseExceptionPort also reads a range and a name.
func parseExceptionPort(s string) (api.Port, error) {
	s = strings.TrimSpace(s)
	word, _, _ := strings.Cut(s, "/")
	protocol := s[len(word):]
	first, last, isRange := strings.Cut(word, "-")
	if strings.EqualFold(s, "all") {
		return api.Port{}, errors.New("all is not a port: leave the ports out for all that a service declares, or write a range such as 1-65535")
	}
	if name := strings.ToLower(word); strings.Trim(name, "0123456789-") != "" && len(validation.IsDNS1123Label(name)) == 0 {
		if port, err := parsePort("1" + protocol); err == nil {
			return api.Port{Name: name, Protocol: port.Protocol}, nil
		}
	}
	if !isRange {
		last = first
	}
	port, badFirst := parsePort(first + protocol)
	end, badLast := parsePort(last)
	if badFirst != nil || badLast != nil || end.Port < port.Port {
		return api.Port{}, fmt.Errorf("%s is not a port: write a number from 1 to 65535, a rising range or a name, as in 80, 53/udp, 9000-9100 or metrics", problem.Quote(s))
	}
	if end.Port != port.Port {
		port.EndPort = end.Port
	}
	return port, nil
}

// ParsePorts reads a list such as 80,53/udp,9000-9100,metrics. It is never empty, which would mean all.
func ParsePorts(s string) (ports []api.Port, err error) {
	for item := range strings.SplitSeq(s, ",") {
		port, err := parseExceptionPort(item)
		if err != nil {
			return nil, err
		}
		ports = append(ports, port)
	}
	return ports, nil
}

// ParseStatedPorts reads a list such as 80:8080,53/udp, where a second number is the pod's port.
func ParseStatedPorts(s string) (ports []api.StatedPort, err error) {
	for item := range strings.SplitSeq(s, ",") {
		servicePort, pod, mapped := strings.Cut(item, ":")
		if _, protocol, stated := strings.Cut(pod, "/"); stated {
			servicePort += "/" + protocol
		}
		port, err := parsePort(servicePort)
		var target api.Port
		if err == nil && mapped {
			target, err = parsePort(pod)
		}
		if err != nil {
			return nil, err
		}
		ports = append(ports, api.StatedPort{Port: port.Port, Protocol: port.Protocol, TargetPort: target.Port})
	}
	return ports, nil
}

// ParseHostPort reads HOST:PORT, where HOST may hold slashes or be an IPv6 address in brackets.
func ParseHostPort(s string) (string, api.Port, error) {
	host, rest, err := net.SplitHostPort(s)
	if err != nil || host == "" {
		return "", api.Port{}, fmt.Errorf("%s is not a target with a port: write payments/ledger:80, infra/dns:53/udp or [2001:db8::7]:80", problem.Quote(s))
	}
	port, err := parsePort(rest)
	return host, port, err
}

// Ports is the inverse of ParsePorts.
func Ports(ports []api.Port) string {
	items := make([]string, len(ports))
	for i, p := range ports {
		items[i] = cmp.Or(p.Name, strconv.Itoa(int(p.Port)))
		if p.EndPort != 0 {
			items[i] += "-" + strconv.Itoa(int(p.EndPort))
		}
		items[i] += suffix(p.Protocol)
		if items[i] == "all" {
			items[i] += "/tcp"
		}
	}
	return strings.Join(items, ",")
}

// ServicePorts writes ports as ParseStatedPorts reads them. A question mark stands for a pod port that is not known.
func ServicePorts(ports []api.ServicePort) string {
	items := make([]string, len(ports))
	for i, p := range ports {
		items[i] = strconv.Itoa(int(p.Port))
		if pod := strings.ReplaceAll(strings.Trim(fmt.Sprint(p.PodPorts), "[]"), " ", "+"); pod != items[i] {
			items[i] += ":" + cmp.Or(pod, "?")
		}
		items[i] += suffix(p.Protocol)
	}
	return strings.Join(items, ",")
}

func suffix(protocol string) string {
	protocol = strings.ToLower(protocol)
	if protocol == "" || protocol == "tcp" {
		return ""
	}
	return "/" + protocol
}
