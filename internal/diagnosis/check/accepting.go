package check

import (
	"fmt"

	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// Accepting returns the view as it would be with some of its suggestions, and the services that it has proposed.
func (s *Suggester) Accepting(suggestions []*Suggestion) view.View {
	v := s.world.View
	draft := v.Records.Draft("", v.Now)
	for _, service := range s.proposed {
		draft.Put(new(*service))
	}
	for i, suggestion := range suggestions {
		e := *suggestion.Exception
		e.ID = fmt.Sprint("suggestion-", i)
		draft.Put(&e)
	}
	v.Records = draft.Snapshot
	return v
}
