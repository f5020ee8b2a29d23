package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/impact"
)

// NoImpact is the impact of a change that leaves the policies and labels of every existing namespace as they are.
func NoImpact() api.Impact {
	return api.Impact{
		Summary: "No connection is affected.", Complete: true,
		Notes: []string{}, Breaks: []api.ImpactItem{}, Opens: []api.ImpactItem{}, Unknown: []api.ImpactItem{},
	}
}

// showImpact takes the notes that limit a result, and the gaps that make it incomplete.
func (s Scope) showImpact(r impact.Result, notes, gaps []string) api.Impact {
	shown := api.Impact{
		Notes: wire.OrEmpty(slices.Concat(gaps, notes)), Complete: len(gaps) == 0, Observed: r.Observed, Hidden: r.Hidden, HiddenBreaks: r.HiddenBreaks,
		Breaks: s.showItems(r.Breaks), TotalBreaks: r.Breaks.Total,
		Opens: s.showItems(r.Opens), TotalOpens: r.Opens.Total,
		Unknown: s.showItems(r.Unknown), TotalUnknown: r.Unknown.Total,
	}
	if r.Observed == 0 && shown.Complete {
		shown.Notes = append(shown.Notes, "No traffic has been seen for this, so it rests on what the records and the cluster declare.")
	}
	shown.Summary = summarize(shown)
	return shown
}

func summarize(i api.Impact) string {
	var sentences []string
	if !i.Complete {
		sentences = append(sentences, "The impact is not fully known.")
	}
	switch {
	case i.TotalBreaks > 0 && i.TotalOpens > 0:
		sentences = append(sentences, fmt.Sprintf("This breaks %s and opens %d.", connections(i.TotalBreaks), i.TotalOpens))
	case i.TotalBreaks > 0:
		sentences = append(sentences, fmt.Sprintf("This breaks %s.", connections(i.TotalBreaks)))
	case i.TotalOpens > 0 && i.Complete && !i.HiddenBreaks:
		sentences = append(sentences, fmt.Sprintf("This opens %s, and breaks none that is known.", connections(i.TotalOpens)))
	case i.TotalOpens > 0:
		sentences = append(sentences, fmt.Sprintf("This opens %s.", connections(i.TotalOpens)))
	case i.Complete && !i.Hidden:
		sentences = append(sentences, "No known connection breaks or opens.")
	}
	if i.TotalUnknown > 0 {
		sentences = append(sentences, fmt.Sprintf("The effect on %s is unknown.", connections(i.TotalUnknown)))
	}
	if i.HiddenBreaks {
		sentences = append(sentences, "It breaks connections in teams that you cannot see.")
	} else if i.Hidden {
		sentences = append(sentences, "It affects connections in teams that you cannot see.")
	}
	return strings.Join(sentences, " ")
}

func connections(n int) string {
	if n == 1 {
		return "1 connection"
	}
	return fmt.Sprintf("%d connections", n)
}

func (s Scope) showItems(l impact.List) []api.ImpactItem {
	shown := make([]api.ImpactItem, len(l.Items))
	for i, item := range l.Items {
		shown[i] = api.ImpactItem{
			Source: s.showImpactEnd(item.Source), Target: s.showImpactEnd(item.Target), Port: item.Port.Port, EndPort: item.EndPort, Protocol: item.Protocol,
			Evidence: strings.Join(item.Evidence, "; "), EvidenceKind: string(item.Kind), Reason: item.Reason,
			Partial: item.Partial, Exception: item.Exception, Policies: item.Policies,
		}
	}
	return shown
}

func (s Scope) showImpactEnd(e impact.End) api.End {
	shown := api.End{Kind: api.EndKind(e.Kind), Namespace: e.Namespace, Name: e.Name, Address: e.Address}
	if e.Namespace != "" {
		shown.Team = s.SourceTeam(records.Source{Kind: records.FromNamespace, Namespace: e.Namespace})
	}
	return shown
}
