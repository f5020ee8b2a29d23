package terminal

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"
)

const (
	hostile   = "a\x1b[2J\r\a\x7f\u009b\u202e\u2066\u2028b\nc\td é 日本"
	forbidden = "\x1b\r\a\x7f\u009b\u202e\u2066\u2028"
)

func TestNoOutputCanDriveTheTerminalAndDataSurvives(t *testing.T) {
	value := map[string]any{"text": hostile, "list": []any{"x\u202ey", "on", "1:30", "two\nlines"}, "revision": 1e7}
	for _, format := range []string{"table", "json", "yaml"} {
		var out bytes.Buffer
		cmd := &cobra.Command{}
		AddOutput(cmd)
		cmd.SetOut(&out)
		cmd.SetErr(&out)
		err := errors.Join(cmd.Flags().Set("output", format), Print(cmd, value, func(w io.Writer) {
			Table(w, []string{"A"}, [][]string{{hostile}})
			Linef(w, "%s", hostile)
			Diff(cmd, w, "", hostile)
			Warn(cmd, hostile)
			Report(w, errors.New(hostile))
		}))
		if err != nil || strings.ContainsAny(out.String(), forbidden) || !strings.Contains(out.String(), "é 日本") {
			t.Errorf("%s: %v, %q", format, err, out.String())
		}
		var back map[string]any
		if err := yaml.Unmarshal(out.Bytes(), &back); format != "table" && (err != nil || !cmp.Equal(value, back)) {
			t.Errorf("%s: %v, %s", format, err, cmp.Diff(value, back))
		}
	}
}
