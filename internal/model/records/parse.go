package records

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
)

// ParseList parses each entry and returns them sorted. It refuses repeats, and
// keeps nil apart from empty.
func ParseList(field string, list []string, limit int, parse func(field, s string) (string, error)) ([]string, error) {
	if len(list) > limit {
		return nil, problem.In(problem.CodeLimitExceeded, field, "{count} entries are more than the limit of {limit}", len(list), limit)
	}
	parsed := slices.Clone(list)
	for i, s := range list {
		at := fmt.Sprintf("%s[%d]", field, i)
		var err error
		parsed[i], err = parse(at, s)
		if err != nil {
			return nil, err
		}
		if slices.Contains(parsed[:i], parsed[i]) {
			return nil, problem.In(problem.CodeListedTwice, at, "{value:fullquote} is listed twice", parsed[i])
		}
	}
	slices.Sort(parsed)
	return parsed, nil
}

// ParseText checks free text. Line breaks and tabs are the only control characters
// it may hold, since it ends up in terminals and logs.
func ParseText(field, s string, limit int) (string, error) {
	s = strings.TrimSpace(strings.ReplaceAll(s, "\r\n", "\n"))
	if n := utf8.RuneCountInString(s); n > limit {
		return "", problem.In(problem.CodeLimitExceeded, field, "{count} characters are more than the limit of {limit}", n, limit)
	}
	for _, r := range s {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return "", problem.Field(field, "remove the control character {value}", fmt.Sprintf("%U", r))
		}
	}
	return s, nil
}

// ParseServicePorts is ParsePorts for ports that may have a pod port behind them.
func ParseServicePorts(field string, ports []ServicePort) ([]ServicePort, error) {
	dialled := make([]Port, len(ports))
	for i, p := range ports {
		dialled[i] = p.Port
	}
	if _, err := ParsePorts(field, dialled); err != nil {
		return nil, err
	}
	var parsed []ServicePort
	for i, p := range ports {
		if p.TargetPort < 0 || p.TargetPort > 65535 {
			return nil, problem.Field(fmt.Sprintf("%s[%d].target_port", field, i), "{value} is not a port: use 1 to 65535", p.TargetPort)
		}
		p.Port, _ = ParsePort(field, p.Port)
		parsed = append(parsed, p)
	}
	slices.SortFunc(parsed, func(a, b ServicePort) int { return a.Compare(b.Port) })
	return parsed, nil
}

// ParseSelector checks pod labels. Nil stays nil; empty is refused, since it selects every pod.
func ParseSelector(field string, selector map[string]string) (map[string]string, error) {
	switch {
	case selector == nil:
		return nil, nil
	case len(selector) == 0:
		return nil, problem.Field(field, "an empty selector would select every pod: give at least one label, or leave it out to follow the Kubernetes Service")
	case len(selector) > MaxSelectorLabels:
		return nil, problem.In(problem.CodeLimitExceeded, field, "{count} labels are more than the limit of {limit}", len(selector), MaxSelectorLabels)
	}
	parsed := make(map[string]string, len(selector))
	for _, raw := range slices.Sorted(maps.Keys(selector)) {
		key, value := strings.TrimSpace(raw), strings.TrimSpace(selector[raw])
		if errs := validation.IsQualifiedName(key); len(errs) > 0 {
			return nil, problem.Field(field, "{value:quote} is not a label key: {reason}", key, errs[0])
		}
		if errs := validation.IsValidLabelValue(value); len(errs) > 0 {
			return nil, problem.Field(field, "{value:quote} is not a label value: {reason}", value, errs[0])
		}
		if _, repeated := parsed[key]; repeated {
			return nil, problem.In(problem.CodeListedTwice, field, "{value:fullquote} is listed twice", key)
		}
		parsed[key] = value
	}
	return parsed, nil
}

// ParseLabels checks an exception's labels, whose values are free text of one line. None is nil.
func ParseLabels(field string, given map[string]string) (map[string]string, error) {
	if len(given) == 0 {
		return nil, nil
	}
	keys := make(map[string]string, len(given))
	for key := range given {
		keys[key] = ""
	}
	parsed, err := ParseSelector(field, keys)
	if err != nil {
		return nil, err
	}
	for _, raw := range slices.Sorted(maps.Keys(given)) {
		key := strings.TrimSpace(raw)
		parsed[key], err = ParseText(field, given[raw], MaxLabelValue)
		if err != nil {
			return nil, err
		}
		if strings.ContainsAny(parsed[key], "\n\t") {
			return nil, problem.Field(field, "the value of {name:quote} cannot hold a line break or a tab", key)
		}
	}
	return parsed, nil
}

// ParseExpiry checks that a new expiry lies ahead.
func ParseExpiry(field string, at, now time.Time) (*time.Time, error) {
	at = at.UTC().Truncate(time.Microsecond)
	if !at.After(now) {
		return nil, problem.Field(field, "{value} is in the past (it is now {now}): give a later time, or none",
			at.Format(time.RFC3339), now.UTC().Format(time.RFC3339))
	}
	if at.Year() > 9999 {
		return nil, problem.Field(field, "the year is past 9999: leave the field out for no expiry")
	}
	return &at, nil
}
