//go:build unix

package patch

import (
	"context"
	"os/exec"
	"syscall"
)

// neverRan reports whether the shell could not find a command, or not execute it.
func neverRan(status int) bool { return status == 127 || status == 126 }

func shell(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// killAll ends what a command has left running.
func killAll(cmd *exec.Cmd) { _ = cmd.Cancel() } // most leave nothing
