package client

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
)

// labelFlag adds --label. A value may hold a comma, so the flag is repeated for several labels.
func labelFlag(cmd *cobra.Command, usage string) *[]string {
	return cmd.Flags().StringArray("label", nil, usage)
}

// editLabels returns the labels after edits, each KEY=VALUE or KEY- as for kubectl label. It is never nil.
func editLabels(current map[string]string, edits []string) (map[string]string, error) {
	after, seen := map[string]string{}, map[string]bool{}
	maps.Copy(after, current)
	for _, edit := range edits {
		key, value, sets := strings.Cut(edit, "=")
		removes := false
		if !sets {
			key, removes = strings.CutSuffix(edit, "-")
		}
		key = strings.TrimSpace(key)
		_, has := current[key]
		switch {
		case key == "" || !sets && !removes:
			return nil, fmt.Errorf("--label takes KEY=VALUE, or KEY- to remove one, and not %s", problem.Quote(edit))
		case seen[key]:
			return nil, fmt.Errorf("--label gives %s twice: keep one", problem.Quote(key))
		case removes && !has:
			return nil, fmt.Errorf("there is no label %s to remove (the labels are: %s)", problem.Quote(key), pick(len(current) == 0, "none", formatLabels(current, ", ")))
		case removes:
			delete(after, key)
		default:
			after[key] = value
		}
		seen[key] = true
	}
	return after, nil
}

func formatLabels(set map[string]string, separator string) string {
	return strings.Join(each(slices.Sorted(maps.Keys(set)), func(key string) string { return key + "=" + set[key] }), separator)
}
