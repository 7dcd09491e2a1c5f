package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"synat/internal/ingest"
	"synat/internal/kb"
	"synat/internal/safe"
	"synat/internal/vuln"
)

func importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import PATH...",
		Short: "Add feeds, catalogues and tree files to the knowledge base",
		Long: `Add files to the knowledge base. Each is known by its content, and may be
compressed or lie in a folder or archive:

  vulnerabilities  NVD 2.0 feeds and API pages, CVE JSON 5, OSV
  evidence         CISA KEV, Exploit-DB, Metasploit, nuclei, PoC-in-GitHub,
                   and your own CSV with the columns cve and date
  scores           EPSS, one file a day
  catalogues       CWE and CAPEC XML
  trees            synat's JSON, ADTool XML

A file that is cut off or has shrunk is refused, and the old data stays.`,
		Example: "  synat import nvdcve-2.0-2024.json.gz known_exploited_vulnerabilities.json\n  synat import --kind poc our-pocs.csv",
		Args:    cobra.MinimumNArgs(1),
	}
	kind := cmd.Flags().String("kind", "", fmt.Sprintf("what a CSV of cve and date is evidence of: one of %v (default exploited)", vuln.Kinds()))
	replace := cmd.Flags().Bool("replace", false, "take the files even if older or smaller, and drop other evidence of their kinds")
	var kinds []vuln.Kind
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		if *kind != "" {
			kinds, err = parseKinds([]string{*kind})
		}
		return err
	}
	return ingesting(cmd, func(base *kb.Base, args []string, o ingest.Options) (ingest.Summary, error) {
		o.Kind, o.Replace = cmp.Or(kinds...), *replace
		return ingest.Import(cmd.Context(), base, args, cmd.InOrStdin(), o)
	})
}

// ingesting makes a command report the progress and outcome of an import or sync.
func ingesting(cmd *cobra.Command, run func(*kb.Base, []string, ingest.Options) (ingest.Summary, error)) *cobra.Command {
	var format string
	jsonFlag(cmd, &format)
	return withNewBase(cmd, func(cmd *cobra.Command, base *kb.Base, args []string) error {
		defer spareMemory(40)()
		s, err := run(base, args, ingest.Options{
			Read: func(name, content string) { fmt.Fprintln(cmd.ErrOrStderr(), safe.Line(name+": "+content)) },
			Warn: func(err error) { warn(cmd, "warning: %v", err) },
			Fail: func(err error) { warn(cmd, "%v", err) },
		})
		if err != nil {
			return err
		}
		if n := len(s.Skipped); n > 0 {
			warn(cmd, "warning: skipped %s of no known format, such as %s", counted(n, "file"), strings.Join(s.Skipped[:min(n, 3)], ", "))
		}
		if format == "json" {
			err = writeJSONLines(cmd.OutOrStdout(), []ingest.Summary{s})
		} else {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), describeIngest(s))
		}
		switch {
		case s.Failures > 0:
			return fmt.Errorf("%s could not be stored", counted(s.Failures, "input"))
		case s.Files+s.Unchanged == 0:
			return errors.New("found nothing to import")
		}
		return err
	})
}

func describeIngest(s ingest.Summary) string {
	lines := []string{fmt.Sprintf("files read: %d", s.Files)}
	for _, count := range []struct {
		what string
		n    int
	}{
		{"files unchanged", s.Unchanged},
		{"new vulnerabilities", s.New},
		{"updated vulnerabilities", s.Updated},
		{"new or changed evidence", s.Evidence},
		{"removed evidence", s.Removed},
		{"days of EPSS", s.EPSSDays},
		{"catalogues", s.Catalogues},
		{"trees", s.Trees},
		{"older than the stored copy, so not taken", s.Outdated},
	} {
		if count.n > 0 {
			lines = append(lines, fmt.Sprintf("%s: %d", count.what, count.n))
		}
	}
	return strings.Join(lines, "\n")
}
