package syntax

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParseSpan reads a length of time above zero, such as 12h, 7d or 2w.
func ParseSpan(s string) (time.Duration, bool) {
	for unit, hours := range map[string]uint64{"d": 24, "w": 7 * 24} {
		digits, found := strings.CutSuffix(s, unit)
		if n, err := strconv.ParseUint(digits, 10, 16); found && err == nil {
			s = fmt.Sprint(n*hours, "h")
		}
	}
	span, err := time.ParseDuration(s)
	return span, err == nil && span > 0
}
