package patch

import (
	"context"
	"os/exec"
	"strconv"
	"syscall"
)

// unknownCommand is the shell's exit status for a command that it can't find.
const unknownCommand = 9009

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
