package client

import (
	"fmt"
	"io"
	"time"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

// printWatched prints nothing where no feed has ever reported.
func printWatched(w io.Writer, watched *api.Watched) {
	if watched != nil {
		terminal.Linef(w, "%s", watched.Summary)
	}
}

func printGaps(w io.Writer, watched *api.Watched) {
	if watched == nil || watched.TotalGaps == 0 {
		return
	}
	terminal.Linef(w, "")
	terminal.Table(w, []string{"GAP", "LENGTH", "FLOWS LOST", "CAUSE"}, each(watched.Gaps, func(g api.WatchGap) []string {
		return []string{relative(g.From), g.To.Sub(g.From).Round(time.Second).String(), pick(g.Lost == 0, "unknown", fmt.Sprint(g.Lost)), g.Message}
	}))
	printRest(w, len(watched.Gaps), len(watched.Gaps), watched.TotalGaps)
}
