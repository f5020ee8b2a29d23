package rest

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"github.com/bulkhead-dev/bulkhead/api"
)

func TestUsersTextStaysTextInTheReviewsFile(t *testing.T) {
	for text, want := range map[string]string{
		"":                   "",
		"a = b - c; fine":    "a = b - c; fine",
		"\"größer\",\ntwice": "\"größer\",\ntwice",
		"=1+1":               "'=1+1",
		"+1":                 "'+1",
		"-1":                 "'-1",
		"@SUM(A1)":           "'@SUM(A1)",
		"\t \u200b=1":        "'\t \u200b=1",
		"＝1":                 "'＝1",
		"a\n=1":              "a\n'=1",
		"a;=1":               "a;'=1",
		`a;"=1"`:             `a;'"=1"`,
	} {
		var file strings.Builder
		item := api.Access{Reason: text, RequestedBy: []string{text}, ApprovedBy: text, AppliedBy: text}
		if err := (reviewFile{Items: []api.Access{item}, Warnings: []string{"incomplete"}}).write(&file); err != nil {
			t.Fatal(err)
		}
		content, marked := strings.CutPrefix(file.String(), "\uFEFF")
		rows, err := csv.NewReader(strings.NewReader(content)).ReadAll()
		if err != nil || !marked || len(rows) != 3 || !slices.Contains(rows[2], "incomplete") {
			t.Fatalf("%q is not a header, an item and a warning: %v", file.String(), err)
		}
		for _, column := range []string{"reason", "requested_by", "approved_by", "applied_by"} {
			if got := rows[1][slices.Index(rows[0], column)]; got != want {
				t.Errorf("%s %q became %q, want %q", column, text, got, want)
			}
		}
	}
}
