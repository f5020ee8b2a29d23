package lab

import (
	"context"
	"os"
	"os/exec"
)

// Shell returns a command line as an admin would type it in dir, where `bulkhead` is the
// binary under test, signed in to the server.
func (b *Bulkhead) Shell(ctx context.Context, dir, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-c", `bulkhead() { "$binary" "$@"; }; `+line)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "binary=" + os.Getenv(binaryVariable),
		"BULKHEAD_URL=http://" + bulkheadAddress, "BULKHEAD_TOKEN=" + b.token,
	}
	return cmd
}
