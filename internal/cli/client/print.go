package client

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/oapi-codegen/nullable"

	"github.com/bulkhead-dev/bulkhead/internal/cli/notation"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

// note prints to standard error, so that it stays out of what a script reads.
func (s *session) note(format string, args ...any) {
	terminal.Linef(s.cmd.ErrOrStderr(), format, args...)
}

// warn prints the server's warnings.
func (s *session) warn(warnings []string) {
	terminal.Warn(s.cmd, warnings...)
}

// table prints a list. The header's columns are separated by commas. One that ends in ? is left out if it is empty in every row.
func table[T any](s *session, l list[T], things, header string, row func(T) []string) error {
	s.warn(l.Warnings)
	return terminal.Print(s.cmd, l, func(w io.Writer) {
		if len(l.Items) == 0 {
			s.note("No %s found.", things)
			return
		}
		printTable(w, header, each(l.Items, row))
	})
}

func printTable(w io.Writer, header string, rows [][]string) {
	rows = append([][]string{strings.Split(header, ",")}, rows...)
	for column := len(rows[0]) - 1; column >= 0; column-- {
		name, optional := strings.CutSuffix(rows[0][column], "?")
		rows[0][column] = name
		if optional && !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != "" }) {
			rows = each(rows, func(row []string) []string { return slices.Delete(row, column, column+1) })
		}
	}
	terminal.Table(w, rows[0], rows[1:])
}

// describe prints one object from pairs of a label and a value, leaving out the empty ones.
func (s *session) describe(value any, pairs ...string) error {
	return terminal.Print(s.cmd, value, func(w io.Writer) { printPairs(w, pairs...) })
}

func printPairs(w io.Writer, pairs ...string) {
	var rows [][]string
	for i := 0; i < len(pairs); i += 2 {
		label := pairs[i] + ":"
		for line := range strings.Lines(pairs[i+1]) {
			rows = append(rows, []string{label, cmp.Or(strings.TrimSuffix(line, "\n"), " ")})
			label = " "
		}
	}
	terminal.Table(w, nil, rows)
}

// each maps a slice.
func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func join[T any](items []T, text func(T) string) string { return strings.Join(each(items, text), ", ") }

// firstFew names the first few of total things.
func firstFew(names []string, total int) string {
	names = names[:min(len(names), 8)]
	if total > len(names) {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), total-len(names))
	}
	return strings.Join(names, ", ")
}

func count[N int | int64](n N, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

// truncate shortens free text for a table. The get command shows all of it.
func truncate(text string) string {
	if runes := []rune(text); len(runes) > 60 {
		return string(runes[:59]) + "…"
	}
	return text
}

func yesNo(b bool) string { return pick(b, "yes", "no") }

// pick is the conditional operator for strings.
func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func relative(t time.Time) string { return relativeOrNever(nullable.NewNullableWithValue(t)) }

func relativeOrNever(t nullable.Nullable[time.Time]) string { return notation.Relative(t, time.Now()) }

// shortID is the end of an id. Ids start with a timestamp, so their beginnings look alike.
func shortID(id string) string { return id[max(0, len(id)-8):] }
