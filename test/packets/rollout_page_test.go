package packets

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// step is one command of a page's console blocks, and the output shown for it.
type step struct{ command, output string }

var (
	consoleBlock = regexp.MustCompile("(?ms)^```console\n(.*?)^```$")
	prompt       = regexp.MustCompile(`(?m)^\$ `)
	exitComment  = regexp.MustCompile(`# exits with (\d)$`)
	// varying is what differs from run to run: ids, the checksums of names, and ages.
	varying = regexp.MustCompile(`\b[0-9a-f]{8,}(-[0-9a-f]{4,})*\b|\b\d+[smh] ago|just now`)
)

func (s *scene) readSteps(page string) []step {
	s.Helper()
	text, err := os.ReadFile(page)
	s.must(err)
	return stepsIn(string(text))
}

func stepsIn(text string) (steps []step) {
	for _, block := range consoleBlock.FindAllStringSubmatch(text, -1) {
		for _, entry := range prompt.Split(block[1], -1)[1:] {
			command, output, _ := strings.Cut(entry, "\n")
			steps = append(steps, step{command, output})
		}
	}
	return steps
}

// follow runs a step, and compares its exit code and its output with the page's.
func (s *scene) follow(dir string, st step) {
	s.Helper()
	// That is how the page shows a file that the reader is to write.
	if file, ok := strings.CutPrefix(st.command, "cat "); ok {
		s.must(os.WriteFile(filepath.Join(dir, file), []byte(st.output), 0o600))
		return
	}
	code := 0
	if comment := exitComment.FindStringSubmatch(st.command); comment != nil {
		code, _ = strconv.Atoi(comment[1])
	}
	cmd := bulkhead.Shell(s.ctx, dir, st.command)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		s.Fatalf("$ %s\n%s\nIt should exit with %d: %v", st.command, output, code, err)
	}
	if !shows(st.output, string(output)) {
		s.Errorf("the page's output is out of date:\n$ %s\n%s", st.command, output)
	}
}

// shows reports whether the page's text is the output, where "..." stands for any part of it.
func shows(page, output string) bool {
	plain := func(text string) string {
		return strings.Join(strings.Fields(varying.ReplaceAllString(text, "*")), " ")
	}
	pattern := regexp.MustCompile(` ?\\\.\\\.\\\. ?`).ReplaceAllString(regexp.QuoteMeta(plain(page)), ".*")
	return regexp.MustCompile("^" + pattern + "$").MatchString(plain(output))
}
