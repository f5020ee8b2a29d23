package configfile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file reads and writes single values. Each is read from the text as it was typed, so
// YAML's guesses (1.10 is a number, no is false, 0123 is octal) play no part.

// shorthand is a type that can be written as one scalar.
type shorthand interface{ fromScalar(string) error }

// Text is free text.
type Text string

// MarshalYAML quotes the text, so that it stays on one line whatever it holds.
func (t Text) MarshalYAML() (any, error) {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: string(t)}, nil
}

// Switch is "on" or "off".
type Switch string

// Tools that follow YAML 1.1 save on as true.
func (s *Switch) fromScalar(word string) error {
	on, err := parseBool(word)
	if err != nil {
		return fmt.Errorf("%s is neither on nor off", problem.Quote(word))
	}
	*s = "off"
	if on {
		*s = "on"
	}
	return nil
}

func (n *Namespace) fromScalar(word string) error { //nolint:unparam // It implements shorthand.
	n.Name = word
	return nil
}

// MarshalYAML writes one line.
func (n Namespace) MarshalYAML() (any, error) {
	type plain Namespace
	return oneLine(plain(n))
}

// MarshalYAML writes one line.
func (m Member) MarshalYAML() (any, error) {
	type plain Member
	return oneLine(plain(m))
}

// MarshalYAML keeps nil apart from empty.
func (p Names) MarshalYAML() (any, error) {
	if p == nil {
		return nil, nil
	}
	return []string(p), nil
}

// Port may be written as 80 or 53/UDP.
type Port struct {
	Port     int32  `yaml:"port" is:"required"`
	Protocol string `yaml:"protocol"`
}

func (p *Port) fromScalar(word string) (err error) {
	number, protocol, cut := strings.Cut(word, "/")
	if cut && protocol == "" {
		return fmt.Errorf("%s lacks its protocol: write it as 80 or 53/UDP", problem.Quote(word))
	}
	p.Port, err = parseNumber(number)
	p.Protocol = protocol
	return err
}

// MarshalYAML writes the short form.
func (p Port) MarshalYAML() (any, error) {
	if p.Protocol == "TCP" {
		return p.Port, nil
	}
	return records.Port{Port: p.Port, Protocol: p.Protocol}.String(), nil
}

// ExceptionPort is a Port that may also be a range or a name, written as 9000-9100 or dns/UDP.
type ExceptionPort struct {
	Port     int32  `yaml:"port,omitempty"`
	EndPort  int32  `yaml:"end_port,omitempty"`
	Name     string `yaml:"name,omitempty"`
	Protocol string `yaml:"protocol"`
}

func (p *ExceptionPort) check() error {
	if p.Port == 0 && p.Name == "" {
		return missing("port")
	}
	return nil
}

var portName = regexp.MustCompile(`^[0-9-]*[a-zA-Z][a-zA-Z0-9-]*$`)

// readsAsName is false for a word that was more likely meant as a number, such as 0x50, or as every port.
func readsAsName(word string) bool {
	_, notWhole := strconv.ParseInt(word, 0, 64)
	_, notFloat := strconv.ParseFloat(word, 64)
	return portName.MatchString(word) && notWhole != nil && notFloat != nil && !strings.EqualFold(word, "all")
}

func (p *ExceptionPort) fromScalar(word string) (err error) {
	ports, protocol, cut := strings.Cut(word, "/")
	first, last, isRange := strings.Cut(ports, "-")
	p.Protocol = protocol
	switch {
	case cut && protocol == "":
		err = fmt.Errorf("%s lacks its protocol: write it as 80 or 53/UDP", problem.Quote(word))
	case strings.EqualFold(ports, "all"):
		err = errors.New("all is not one port: write `ports: all` for every port of the service, or a range such as 1-65535")
	case readsAsName(ports):
		p.Name = ports
	case isRange && first != "":
		var badEnd error
		p.Port, err = parseNumber(first)
		p.EndPort, badEnd = parseNumber(last)
		err = cmp.Or(err, badEnd)
	default:
		p.Port, err = parseNumber(ports)
	}
	return err
}

// Record returns the port as the records have it, unchecked.
func (p ExceptionPort) Record() records.Port {
	return records.Port{Port: p.Port, EndPort: p.EndPort, Named: p.Name, Protocol: p.Protocol}
}

// MarshalYAML writes the short form, if that reads back the same.
func (p ExceptionPort) MarshalYAML() (any, error) {
	type plain ExceptionPort
	switch {
	case p.Record().Single():
		return Port{p.Port, p.Protocol}.MarshalYAML()
	case p.Name != "" && !readsAsName(p.Name):
		return plain(p), nil
	}
	return strings.TrimSuffix(p.Record().String(), "/TCP"), nil
}

// Ports is nil for every port of the target. Only the word all, or leaving the field
// out, says that: an empty list is more likely a template's mistake.
type Ports []ExceptionPort

func (p *Ports) fromScalar(word string) error {
	if strings.EqualFold(word, "all") {
		return nil
	}
	*p = Ports{{}}
	return (*p)[0].fromScalar(word)
}

func (Ports) ifEmpty() string { return "list the ports, or write all for every port of the service" }

// MarshalYAML writes all for none.
func (p Ports) MarshalYAML() (any, error) {
	if len(p) == 0 {
		return "all", nil
	}
	return oneLine([]ExceptionPort(p))
}

// ServicePorts is nil for those of the Kubernetes Service.
type ServicePorts []ServicePort

func (ServicePorts) ifEmpty() string {
	return "list the ports, or leave the field out for those of the Kubernetes Service"
}

// ServicePort is a Port that may have another pod port behind it.
type ServicePort struct {
	Port       int32  `yaml:"port" is:"required"`
	Protocol   string `yaml:"protocol"`
	TargetPort int32  `yaml:"target_port,omitempty"`
}

func (p *ServicePort) fromScalar(word string) error {
	var dialled Port
	err := dialled.fromScalar(word)
	p.Port = dialled.Port
	p.Protocol = dialled.Protocol
	return err
}

// MarshalYAML writes one line.
func (p ServicePort) MarshalYAML() (any, error) {
	type plain ServicePort
	return oneLine(plain(p))
}

func oneLine(v any) (any, error) {
	var n yaml.Node
	err := n.Encode(v)
	n.Style = yaml.FlowStyle
	return &n, err
}

var decimal = regexp.MustCompile(`^[1-9][0-9]{0,8}$`)

func parseNumber(word string) (int32, error) {
	if !decimal.MatchString(word) {
		return 0, fmt.Errorf("%s is not a plain whole number from 1 up: write it in decimal, with no leading zero", problem.Quote(word))
	}
	n, err := strconv.ParseInt(word, 10, 32)
	return int32(n), err
}

func parseBool(word string) (bool, error) {
	switch strings.ToLower(word) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("%s is neither true nor false", problem.Quote(word))
}

func parseTime(word string) (time.Time, error) {
	// Some YAML writers put a space in place of the T.
	at, err := time.Parse(time.RFC3339, strings.Replace(strings.ToUpper(word), " ", "T", 1))
	if err != nil || at.Unix() < 0 {
		return at, errors.New(problem.Quote(word) + " is not an RFC 3339 time with a zone, such as 2030-03-01T00:00:00Z")
	}
	return at, nil
}
