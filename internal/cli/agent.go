package cli

import (
	"fmt"
	"os"
	"strings"
	"unicode"
)

// minAgentToken is long enough that nobody can guess it, since the agents' route does not count failures.
const minAgentToken = 32

func readAgentToken(file string) (string, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return "", fmt.Errorf("--agent-token-file: %w", err)
	}
	token := strings.TrimSpace(string(content))
	if len(token) < minAgentToken || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return "", fmt.Errorf("--agent-token-file: %s must hold one word of %d random characters or more: make one with `openssl rand -hex 32`", file, minAgentToken)
	}
	return token, nil
}
