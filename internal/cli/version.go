package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"synat/internal/embedded"
	"synat/internal/kb"
)

// release is set by the linker in a release's build.
var release string

// A build says what a bug report needs to know of the program.
type build struct {
	Version     string `json:"version"`
	Commit      string `json:"commit,omitempty"`
	Model       string `json:"model"`
	StoreFormat int    `json:"store_format"`
	Go          string `json:"go"`
	Platform    string `json:"platform"`
}

func thisBuild() build {
	b := build{Version: release, Model: embedded.Version(), StoreFormat: kb.Format(), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		b.Version = cmp.Or(b.Version, info.Main.Version)
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				b.Commit = setting.Value
			}
		}
	}
	b.Version = cmp.Or(b.Version, "(devel)")
	return b
}

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Show the versions of synat, its model and its knowledge base format",
		Long: `Show the versions of synat, its model and its knowledge base format.

Workers need the model of the run that they serve. A knowledge base of an earlier
format is upgraded when it is opened, and one of a later format is refused.`,
		Args: cobra.NoArgs,
	}
	var format string
	choiceFlag(cmd, &format, "format", "of the output", "text", "json")
	folder := cmd.Flags().String("model", "", "name the model in this `folder`, not the embedded one")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		b := thisBuild()
		if *folder != "" {
			model, err := loadModel(*folder)
			if err != nil {
				return err
			}
			b.Model = model.Version()
		}
		if format == "json" {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(b)
		}
		text := fmt.Sprintf("synat %s\nmodel: %s\nknowledge base format: %d\nbuilt with: %s for %s\n", b.Version, b.Model, b.StoreFormat, b.Go, b.Platform)
		if b.Commit != "" {
			text += "commit: " + b.Commit + "\n"
		}
		_, err := fmt.Fprint(cmd.OutOrStdout(), text)
		return err
	}
	return cmd
}
