package patch

import (
	"context"
	"os/exec"
	"strconv"
	"syscall"
)

// neverRan reports whether the shell could not find a command.
func neverRan(status int) bool { return status == 9009 }

func shell(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "cmd.exe")
	// cmd.exe does not undo the quoting that exec would give an argument.
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /D /S /C "` + command + `"`}
	cmd.Cancel = func() error {
		return exec.CommandContext(context.WithoutCancel(ctx), "taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
	return cmd
}

// killAll does nothing: once the shell has ended, its id may be another program's.
func killAll(*exec.Cmd) {}
