package rest

import (
	"context"
	"encoding/csv"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/oapi-codegen/nullable"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
)

// The route of the access review, and its CSV file.

func (s *server) GetReview(ctx context.Context, r GetReviewRequestObject) (GetReviewResponseObject, error) {
	p := r.Params
	filter := query.ReviewFilter{Team: val(p.Team), Unused: val(p.Unused)}
	switch format := val(p.Format); format {
	case "", "json":
		review, err := s.Queries.GetReview(ctx, who(ctx), paging(p.Limit, p.Cursor, p.Q), filter)
		return GetReview200JSONResponse(review), err
	case "csv":
		review, err := s.Queries.GetWholeReview(ctx, who(ctx), val(p.Q), filter)
		return reviewFile(review), err
	default:
		return nil, problem.Field("format", "{value:quote} is not a format: use json or csv", string(format))
	}
}

type reviewFile api.AccessReview

func (file reviewFile) VisitGetReviewResponse(w http.ResponseWriter) error {
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", `attachment; filename="access-review.csv"`)
	return file.write(w)
}

var reviewColumns = []string{
	"id", "kind", "owner", "source", "target", "ports", "status", "status_reason", "reason", "labels", "requested_by", "approved_by",
	"applied_by", "created_at", "approved_at", "expires_at", "last_used_at", "usage", "usage_reason",
}

func (file reviewFile) write(w io.Writer) error {
	// Without a byte order mark, Excel does not read the file as UTF-8.
	if _, err := io.WriteString(w, "\uFEFF"); err != nil {
		return err
	}
	out := csv.NewWriter(w)
	out.UseCRLF = true
	_ = out.Write(reviewColumns) // The writer keeps its first error.
	for _, a := range file.Items {
		_ = out.Write(reviewRow(a))
	}
	// The file must not look complete when the list is not.
	for _, warning := range file.Warnings {
		_ = out.Write(reviewRow(api.Access{Kind: "warning", Reason: warning}))
	}
	out.Flush()
	return out.Error()
}

func reviewRow(a api.Access) []string {
	var labels []string
	for _, key := range slices.Sorted(maps.Keys(a.Labels)) {
		labels = append(labels, key+"="+a.Labels[key])
	}
	row := []string{
		a.ID, string(a.Kind), a.Owner, a.Source, a.Target, a.Ports, string(a.Status), a.StatusReason, a.Reason, strings.Join(labels, ", "),
		strings.Join(a.RequestedBy, ", "), a.ApprovedBy, a.AppliedBy, timeCell(val(a.CreatedAt)), timeCell(val(a.ApprovedAt)),
		nullableTimeCell(a.ExpiresAt), nullableTimeCell(a.LastUsedAt), string(a.Usage), a.UsageReason,
	}
	for i, cell := range row {
		row[i] = asText(cell)
	}
	return row
}

func timeCell(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

func nullableTimeCell(n nullable.Nullable[time.Time]) string {
	t, _ := n.Get()
	return timeCell(t)
}

// asText puts an apostrophe before what a spreadsheet would run as a formula. Where the list separator is the semicolon,
// a spreadsheet starts a cell after each one and after each line break, whatever the quotes say.
func asText(cell string) string {
	var text strings.Builder
	for cell != "" {
		first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(cell, func(r rune) bool { return r == '"' || unicode.IsSpace(r) || !unicode.IsGraphic(r) }))
		if strings.ContainsRune("=+-@＝＋－＠", first) {
			text.WriteByte('\'')
		}
		end := strings.IndexAny(cell, ";\r\n") + 1
		if end == 0 {
			end = len(cell)
		}
		text.WriteString(cell[:end])
		cell = cell[end:]
	}
	return text.String()
}
