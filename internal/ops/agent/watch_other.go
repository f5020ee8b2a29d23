//go:build !linux

package agent

import (
	"context"
	"errors"
	"log/slog"
)

func watch(context.Context, *outbox, *slog.Logger) error {
	return errors.New("the agent reads the connection tracking of Linux, and runs only there: install it with the chart's agent.enabled")
}
