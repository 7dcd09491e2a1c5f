package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"synat/internal/rank/report"
	"synat/internal/safe"
	"synat/internal/treeio"
)

// formatFlag adds --format to a command that has an output flag. The result
// gives the format: the one named, else the one that the output's name asks
// for, else the first.
func formatFlag(cmd *cobra.Command, out *output, names ...string) func() string {
	var format string
	choiceFlag(cmd, &format, "format", "format of the output; the name of an -o file can set it too", names...)
	return func() string {
		extension := strings.ToLower(filepath.Ext(out.path))
		if cmd.Flags().Changed("format") || extension == "" {
			return format
		}
		if named := formatOf(extension); slices.Contains(names, named) {
			return named
		}
		warn(cmd, "%s is not the extension of a format, so the file gets %s: see --format", extension, format)
		return format
	}
}

func formatOf(extension string) string {
	switch extension {
	case ".json", ".ndjson":
		return "json"
	case ".htm":
		return "html"
	case ".md":
		return "markdown"
	}
	for _, format := range treeio.Formats {
		if format.Extension == extension {
			return format.Name
		}
	}
	return ""
}

// jsonFlag adds --format to a command that prints text or JSON.
func jsonFlag(cmd *cobra.Command, format *string) {
	choiceFlag(cmd, format, "format", "format of the output", "text", "json")
}

// jsonLines returns a function that writes a value as one safe line.
func jsonLines(w io.Writer) func(any) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	return func(v any) error {
		line.Reset()
		if err := encoder.Encode(v); err != nil {
			return err
		}
		_, err := w.Write(safe.JSON(line.Bytes()))
		return err
	}
}

func writeJSONLines[T any](w io.Writer, values []T) error {
	out := bufio.NewWriter(w)
	write := jsonLines(out)
	for _, v := range values {
		if err := write(v); err != nil {
			return err
		}
	}
	return out.Flush()
}

// writeAnalysis writes a report, or as JSON the data that it was made from.
func writeAnalysis[T any](w io.Writer, format string, r *report.Report, data ...T) error {
	switch format {
	case "json":
		return writeJSONLines(w, data)
	case "html":
		return r.WriteHTML(w)
	}
	return r.WriteText(w)
}
