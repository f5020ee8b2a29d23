package query

import (
	"context"
	"fmt"
	"slices"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// OnlyAnswer says whether nobody but some callers reaches a target. Each entry is a clause.
type OnlyAnswer struct {
	// Others get in too, or probably do.
	Others []string
	// Uncertain says why yet others may.
	Uncertain []string
	// Expected are the ways in that remain.
	Expected []string
}

// Only holds a target's callers against the expected ones, on one port that is dialled or, with nil, on every port.
func (c *Checker) Only(ctx context.Context, text string, dialled *records.Port, expected check.Expected) (OnlyAnswer, error) {
	ctx, cancel := context.WithTimeout(ctx, c.backend.WaitTimeout)
	defer cancel()
	target, err := c.find(ctx, "target", text, nil)
	switch {
	case !c.isMember(target):
		return OnlyAnswer{}, problem.New(problem.CodeForbidden, "the target must be in a team of yours: name it as team/service")
	case err != nil:
		return OnlyAnswer{}, Unreadable(err)
	case target.APIServer, target.Service == nil && len(target.Pods) == 0:
		return OnlyAnswer{}, problem.Field("target", "{value:quote} has no pods whose callers could be listed: name it as team/service", text)
	}
	list, err := c.callersOf(ctx, target)
	if err != nil {
		return OnlyAnswer{}, err
	}
	return list.only(dialled, expected)
}

func (l *callerList) only(dialled *records.Port, expected check.Expected) (answer OnlyAnswer, _ error) {
	var ports []records.Port
	if dialled != nil {
		ports = l.world.PodPortsBehind(l.Callers, *dialled)
		if len(ports) == 0 {
			why := fmt.Sprintf("%s leads port %s to no pod (its ports: %s)", l.Target.Service, dialled, l.Target.Service.PortList())
			return answer, problem.Field("port", "{reason}", why)
		}
	}
	answer.Uncertain = l.whyMore()
	unexpected := l.world.Unexpected(l.Callers, expected, ports)
	for _, c := range l.List {
		shown := l.showCaller(c)
		onPorts := "every port"
		if c.Ports != nil {
			onPorts = "pod port " + records.Terms{Ports: c.Ports}.PortsInWords()
		}
		way := fmt.Sprintf("%s on %s (%s)", shown.Who, onPorts, l.whyInFile(c))
		switch {
		case !c.OnAny(ports):
		case !slices.Contains(unexpected, c):
			answer.Expected = appendOnce(answer.Expected, "%s", way)
		case c.Likely:
			answer.Others = appendOnce(answer.Others, "%s", way)
		default:
			answer.Uncertain = appendOnce(answer.Uncertain, "%s: %s", way, shown.Uncertain[0])
		}
	}
	return answer, nil
}

// whyInFile names an exception by its ends. One that the file adds has no id yet that its reader could look up.
func (l *callerList) whyInFile(c *check.Caller) string {
	if c.Exception != nil {
		return "the exception " + c.Exception.InWords()
	}
	return l.why(c)
}
