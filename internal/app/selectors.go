package app

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file has the limit and the warnings of exceptions with a team selector.

func (ch *change) checkSelectorRoom(e *records.Exception) error {
	if !e.AcrossTeams() {
		return nil
	}
	others := sets.New(slices.AppendSeq(slices.Collect(ch.Records.FromSelectors()), ch.Records.IntoSelectors())...).Delete(ch.Records.Exception(e.ID))
	if others.Len() >= records.MaxAcrossTeams {
		return problem.New(problem.CodeLimitExceeded, "the limit of {limit} exceptions with a team selector has been reached: delete expired ones, or give one several ports", records.MaxAcrossTeams)
	}
	return nil
}
