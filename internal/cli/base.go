package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"synat/internal/kb"
)

// withBase adds the --db flag to a command, and makes it run on the knowledge
// base, which must exist.
func withBase(cmd *cobra.Command, run func(cmd *cobra.Command, base *kb.Base, args []string) error) *cobra.Command {
	return onBase(cmd, false, run)
}

// withNewBase is withBase for a command that may start a knowledge base.
func withNewBase(cmd *cobra.Command, run func(cmd *cobra.Command, base *kb.Base, args []string) error) *cobra.Command {
	return onBase(cmd, true, run)
}

func onBase(cmd *cobra.Command, create bool, run func(*cobra.Command, *kb.Base, []string) error) *cobra.Command {
	flag := baseFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		base, err := openBase(cmd.Context(), *flag, create)
		if err != nil {
			return err
		}
		return errors.Join(run(cmd, base, args), base.Close())
	}
	return cmd
}

func baseFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("db", "", "knowledge base `file` (default $SYNAT_DB, else synat.db in your data folder)")
}

var errNoBase = errors.New("no knowledge base")

func openBase(ctx context.Context, flag string, create bool) (*kb.Base, error) {
	path, err := basePath(flag)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); !create && errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w at %s: start one with 'synat mine', 'synat import' or 'synat sync'", errNoBase, path)
	}
	return kb.Open(ctx, path)
}

func basePath(flag string) (string, error) {
	if path := cmp.Or(flag, os.Getenv("SYNAT_DB")); strings.Contains(path, "://") {
		// Otherwise it would become folders, with any password in their names.
		return "", usageErrorf("the knowledge base is a file, not an address: a PostgreSQL database goes after --queue")
	} else if path != "" {
		return path, nil
	}
	folder, err := dataFolder()
	if err != nil {
		return "", fmt.Errorf("%w: name one with --db: %w", errNoBase, err)
	}
	return filepath.Join(folder, "synat", "synat.db"), nil
}

func dataFolder() (string, error) {
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir() // %LocalAppData%: a large file shouldn't roam
	case "darwin":
		return os.UserConfigDir()
	}
	if folder := os.Getenv("XDG_DATA_HOME"); folder != "" {
		return folder, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}
