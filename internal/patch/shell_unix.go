//go:build unix

package patch

import (
	"context"
	"os/exec"
	"syscall"
)

// unknownCommand is the shell's exit status for a command that it can't find.
const unknownCommand = 127

func shell(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// killAll ends what a command has left running.
func killAll(cmd *exec.Cmd) { _ = cmd.Cancel() } // most leave nothing
